#!/usr/bin/env bash
# `libraries.sh ADDON...` checks that each asks only for the system libraries that Node's own builds ask for.
set -euo pipefail

# Ubuntu 22.04 has 2.35.
NEWEST_GLIBC=GLIBC_2.28
# libgcc_s, as of the systems that have that glibc.
NEWEST_GCC=GCC_7.0.0

fail() {
  echo "$addon $1" >&2
  exit 1
}

for addon; do
  dynamic=$(readelf --dynamic --version-info --wide "$addon")
  if grep -E 'R(UN)?PATH' <<<"$dynamic"; then fail 'looks for libraries in a folder of the machine that built it.'; fi
  if grep NEEDED <<<"$dynamic" | grep -vE '\[(libc|libm|libpthread|libgcc_s|ld-linux-[a-z0-9-]+)\.so'; then
    fail 'needs that library.'
  fi
  for allowed in "$NEWEST_GCC" "$NEWEST_GLIBC"; do
    needed=$(grep -oE "${allowed%_*}_[0-9.]+" <<<"$dynamic" | sort --version-sort | tail -1)
    printf '%s\n' "$needed" "$allowed" | sort --version-sort --check=quiet || fail "needs $needed."
  done
  echo "$addon needs $needed, and no libstdc++."
done
