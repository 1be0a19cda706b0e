#!/usr/bin/env bash
# Installs the package as users do, outside the checkout: from the tarball, with no compiler and no install script, and from
# a git URL, which gives what is committed. That compiles the addon twice, so CXX="ccache g++" pays.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset EFOREST_ADDON

MOST_PACKAGES=135
PREBUILT=(prebuilds/linux-{x64,arm64}/eforest.node)

install_in() {
  mkdir "$work/$1"
  cd "$work/$1"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install --prefer-offline --no-audit --no-fund --loglevel error "${@:2}"
  cp "$here"/{job.js,digests.js,program.ts} .
}

use() {
  node job.js node_modules/.bin/eforest
  # No @types/node is there, so the declarations have to stand alone.
  "$root/node_modules/.bin/tsc" --strict --exactOptionalPropertyTypes --skipLibCheck false \
    --module nodenext --target es2022 program.ts
  node program.js
}

from_tarball() {
  cd "$root"
  npm pack --silent --pack-destination "$work"
  test ! -e prebuilds
  mkdir "$work/bare"
  ln -s $(type -P node npm sh mkdir cp) "$work/bare"
  PATH=$work/bare CXX= install_in tarball --ignore-scripts "$work"/eforest-*.tgz
  node "$here/contents.js" node_modules/eforest "${PREBUILT[@]}"
  (cd node_modules/eforest && "$here/libraries.sh" "${PREBUILT[@]}")
  packages=$(npm ls --all --parseable | grep -c /node_modules/)
  echo "The install has $packages packages, and may have $MOST_PACKAGES."
  ((packages <= MOST_PACKAGES))

  use
  node "$here/cluster.js" node_modules/.bin/eforest
  node_modules/.bin/eforest bench rows.csv --quick --minutes 0.01 --only workers,memory -o report
  grep -q '<svg' report.html

  EFOREST_ADDON=$root/build/Release/eforest.node node digests.js >compiled.txt
  node digests.js | diff compiled.txt -
  "$here/arm-node.sh" digests.js | diff compiled.txt -
}

from_git() {
  install_in git "git+file://$root#$(git -C "$root" rev-parse HEAD)"
  node "$here/contents.js" node_modules/eforest
  use
}

# npm keeps about one core busy, so the two run side by side.
from_tarball >"$work/tarball.log" 2>&1 &
tarball=$!
from_git >"$work/git.log" 2>&1 &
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
