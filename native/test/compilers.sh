#!/usr/bin/env bash
# `compilers.sh [COMPILER...]` builds the core and runs its tests, by default with the oldest supported GCC and clang.
set -euo pipefail
cd "$(dirname "$0")/../.."

headers=(-Inative -Inode_modules/node-addon-api -I"$(node -p 'path.resolve(process.execPath, "../../include/node")')")
compilers=("$@")
[[ $# -gt 0 ]] || compilers=(g++-11 clang++)
for compiler in "${compilers[@]}"; do
  cmake -S . -B "build-$compiler" -DCMAKE_CXX_FLAGS=-O1 -DCMAKE_CXX_COMPILER="$compiler" >/dev/null
  cmake --build "build-$compiler" --parallel "$(nproc)" >/dev/null
  "build-$compiler/native_test"
  "$compiler" -std=gnu++20 -fsyntax-only -DNAPI_VERSION=8 -DNAPI_CPP_EXCEPTIONS "${headers[@]}" native/addon/*.cpp
done
