#!/usr/bin/env bash
# `arm-node.sh ARGUMENT...` runs Node for Arm under qemu. It is that of Debian 13, since Debian 12's is too old.
set -euo pipefail

system=${XDG_CACHE_HOME:-$HOME/.cache}/eforest/debian-arm64
if [[ ! -e $system/lib ]]; then
  rm -rf "$system"
  mkdir -p "$system"
  mmdebstrap --quiet --variant=extract --arch=arm64 --include=nodejs trixie "$system" >&2
  ln -s usr/lib "$system/lib"
fi
exec qemu-aarch64 -L "$system" "$system/usr/bin/node" "$@"
