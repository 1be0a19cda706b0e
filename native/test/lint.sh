#!/usr/bin/env bash
# clang-format and clang-tidy on all C++. The sanitized build says how each file is compiled.
set -euo pipefail
cd "$(dirname "$0")/../.."

git ls-files 'native/*.h' 'native/*.cpp' | xargs clang-format --dry-run --Werror
npm run -s build:sanitized
git ls-files 'native/*.cpp' | xargs -P "$(nproc)" -n 1 clang-tidy --quiet -p build-sanitized \
  2> >(grep -v 'warnings generated' >&2)
