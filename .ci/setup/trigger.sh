#!/usr/bin/env bash
# busybox-static has a crond that runs from a folder of its own. webhook and wrk are for the benchmark.
set -euo pipefail
source "$(dirname "$0")/../tools.sh"

debian_packages busybox-static procps webhook wrk
