#!/usr/bin/env bash
# What the agent hosts need to run in a network namespace. The tests install the hosts themselves.
set -euo pipefail
source "$(dirname "$0")/../tools.sh"

debian_packages git iproute2 util-linux
