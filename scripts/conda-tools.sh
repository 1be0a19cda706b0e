#!/usr/bin/env bash
# `conda-tools.sh PACKAGE=VERSION...` installs them from conda-forge, once, and prints the folder of their programs.
set -euo pipefail

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/eforest/tools/$(printf %s "$*" | tr -c '[:alnum:].' -)
if [[ ! -e $prefix/complete ]]; then
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  touch "$prefix/complete"
fi
echo "$prefix/bin"
