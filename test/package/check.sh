#!/usr/bin/env bash
# Installs the package as users do, outside the checkout: from the tarball, and from a git URL, which
# gives what is committed. That compiles the addon three times, so CXX="ccache g++" pays.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

install_and_use() {
  mkdir "$work/$1"
  cd "$work/$1"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install --prefer-offline --no-audit --no-fund --loglevel error "$2"
  node "$here/contents.js" node_modules/eforest
  node "$here/job.js" node_modules/.bin/eforest
  # No @types/node is there, so the declarations have to stand alone.
  cp "$here/program.ts" .
  "$root/node_modules/.bin/tsc" --strict --exactOptionalPropertyTypes --skipLibCheck false \
    --module nodenext --target es2022 program.ts
  node program.js
}

from_tarball() {
  cd "$root"
  npm pack --silent --pack-destination "$work"
  install_and_use tarball "$work"/eforest-*.tgz
  node_modules/.bin/eforest bench rows.csv --quick --minutes 0.01 --only workers,memory -o report
  grep -q '<svg' report.html
}

# npm keeps about one core busy, so the two run side by side.
from_tarball >"$work/tarball.log" 2>&1 &
tarball=$!
install_and_use git "git+file://$root#$(git -C "$root" rev-parse HEAD)" >"$work/git.log" 2>&1 &
git=$!

status=0
for way in tarball git; do
  if wait "${!way}"; then
    echo "Installed from $way, and it works (at $SECONDS s)."
  else
    cat "$work/$way.log"
    echo "Installing from $way, or using it, failed." >&2
    status=1
  fi
done
exit "$status"
