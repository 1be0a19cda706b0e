#!/usr/bin/env bash
# Runs the native tests under qemu: on Arm, and on x86 processors without AVX-512 and without AVX.
set -euo pipefail
cd "$(dirname "$0")/../.."

build() {
  cmake -S . -B "build-$1" -DCMAKE_BUILD_TYPE=Release -DCMAKE_SYSTEM_NAME=Linux \
    -DCMAKE_CXX_COMPILER="$1-linux-gnu-g++" -DCMAKE_EXE_LINKER_FLAGS=-static >/dev/null
  cmake --build "build-$1" --parallel "$(nproc)" >/dev/null
}

build aarch64
qemu-aarch64 build-aarch64/native_test
build x86_64
for processor in Haswell Nehalem; do
  qemu-x86_64 -cpu "$processor,check=off" build-x86_64/native_test
done
