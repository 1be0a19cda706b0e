#!/usr/bin/env bash
# Gives a tarball addons that are built from its own sources, or none.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf prebuilds
if [[ $(uname -sm) == 'Linux x86_64' ]] && command -v micromamba >/dev/null; then
  scripts/prebuild.sh
elif [[ ${npm_command:-} == publish ]]; then
  echo 'A release carries the addons, and building them needs micromamba on Linux x64.' >&2
  exit 1
else
  echo 'This tarball will compile when it is installed: prebuilding needs micromamba on Linux x64.' >&2
fi
