#!/usr/bin/env bash
# PostgreSQL and Redis for n8n's queue mode. From conda-forge, whose packages start no service.
set -euo pipefail
source "$(dirname "$0")/../tools.sh"

debian_packages util-linux
conda_tool queue redis-server postgresql redis-server
