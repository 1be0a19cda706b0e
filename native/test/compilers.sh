#!/usr/bin/env bash
# Builds the core with the oldest GCC that is supported and with clang, and runs its tests.
set -euo pipefail
cd "$(dirname "$0")/../.."

headers=(-Inative -Inode_modules/node-addon-api -I"$(node -p 'path.resolve(process.execPath, "../../include/node")')")
for compiler in g++-11 clang++; do
  cmake -S . -B "build-$compiler" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER="$compiler" >/dev/null
  cmake --build "build-$compiler" --parallel "$(nproc)" >/dev/null
  "build-$compiler/native_test"
  "$compiler" -std=gnu++20 -fsyntax-only -DNAPI_VERSION=8 -DNAPI_CPP_EXCEPTIONS "${headers[@]}" native/addon/*.cpp
done
