#!/usr/bin/env bash
# The linter for GitHub Actions workflows: the project's own, and the one in the guide.
set -euo pipefail
source "$(dirname "$0")/../tools.sh"

conda_tool actionlint actionlint actionlint
