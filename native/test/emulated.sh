#!/usr/bin/env bash
# Runs the native tests under qemu: on Arm, and on x86 processors without AVX-512 and without AVX.
# What qemu cannot run is checked by its instructions.
set -euo pipefail
cd "$(dirname "$0")/../.."

native/test/instructions.sh

cmake -S . -B build-arm -DCMAKE_BUILD_TYPE=Release -DCMAKE_SYSTEM_NAME=Linux \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_EXE_LINKER_FLAGS=-static >/dev/null
cmake --build build-arm --parallel "$(nproc)" >/dev/null
qemu-aarch64 build-arm/native_test

# The addon's own object files, so that this tests the code that users run.
mapfile -t objects < <(sed 's|^|build/Release/obj.target/eforest/|; s|cpp$|o|' native/sources.txt)
g++ -std=c++20 -O1 -ffp-contract=off -Inative native/test/kernels_test.cpp "${objects[@]}" -o build/native_test
for processor in Haswell Nehalem; do
  qemu-x86_64 -cpu "$processor,check=off" build/native_test
done
