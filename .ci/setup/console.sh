#!/usr/bin/env bash
# The browser that the console's tests drive, and the program that reads `workflows graph -o dot`.
set -euo pipefail
source "$(dirname "$0")/../tools.sh"

debian_packages chromium graphviz
