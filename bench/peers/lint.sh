#!/usr/bin/env bash
# ruff on all Python, and mypy on the benchmark's. Both come with the sklearn peer.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=${EFOREST_PEERS:-.peers}/sklearn/bin

"$tools/ruff" check
"$tools/ruff" format --check
"$tools/mypy"
