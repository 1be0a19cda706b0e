#!/usr/bin/env bash
# Installs the package as users do, outside the checkout: from the tarball, and from a git URL, which
# gives what is committed. That compiles the addon three times, so CXX="ccache g++" pays.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

step() { printf -- '-- %s (at %d s)\n' "$1" "$SECONDS"; }

install_and_use() {
  mkdir "$work/$1"
  cd "$work/$1"
  step "Installing from $1"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install --prefer-offline --no-audit --no-fund --loglevel error "$2" >install.log 2>&1 ||
    { cat install.log; exit 1; }
  step 'Using it'
  node "$here/contents.js" node_modules/eforest
  node "$here/job.js" node_modules/.bin/eforest
  # No @types/node is there, so the declarations have to stand alone.
  cp "$here/program.ts" .
  "$root/node_modules/.bin/tsc" --strict --exactOptionalPropertyTypes --skipLibCheck false \
    --module nodenext --target es2022 program.ts
  node program.js
}

step 'Packing'
cd "$root"
npm pack --silent --pack-destination "$work" >/dev/null
install_and_use tarball "$work"/eforest-*.tgz

step 'Benchmark'
node_modules/.bin/eforest bench rows.csv --quick --minutes 0.01 --only workers,memory -o report >/dev/null
grep -q '<svg' report.html

install_and_use git "git+file://$root#$(git -C "$root" rev-parse HEAD)"
step 'Passed'
