#!/usr/bin/env bash
# The shells in which completion is tested.
set -euo pipefail
source "$(dirname "$0")/../tools.sh"

debian_packages zsh fish
