#!/usr/bin/env bash
# What `sandbox up` needs for the three tested releases. The tests install n8n itself.
set -euo pipefail
source "$(dirname "$0")/../tools.sh"

debian_packages procps openssl python3 make g++
conda_tool node24 node nodejs=24
