#!/usr/bin/env bash
# Builds the addon with ASan and UBSan, and runs the native tests and the library's tests on it.
set -euo pipefail
cd "$(dirname "$0")/../.."

npm run -s build:sanitized
build-sanitized/native_test

# libstdc++ comes early too, or ASan cannot intercept its exceptions. Node itself leaks at exit.
EFOREST_ADDON=$(find "$PWD/build-sanitized" -name eforest.node) \
  LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
  node node_modules/vitest/vitest.mjs run \
  test/forest/{awkward,decode,fill,import,refine,repair,rotate,score,similar} test/formats test/fuzz
