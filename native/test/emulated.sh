#!/usr/bin/env bash
# Runs the native tests under qemu: on Arm, and on x86 processors without AVX-512 and without AVX.
# What qemu cannot run is checked by its instructions.
set -euo pipefail
cd "$(dirname "$0")/../.."

npm run -s build:prebuilt
native/test/instructions.sh build build-linux-x64/build

# With the prebuilt addons' own object files, so that this tests the code that users run.
for folder in build-linux-{x64,arm64}; do
  mapfile -t objects < <(sed "s|^|$folder/build/Release/obj.target/eforest/|; s|cpp$|o|" native/sources.txt)
  "$folder"/tools/*-g++ -std=c++20 -O1 -ffp-contract=off -static -Inative native/test/kernels_test.cpp \
    "${objects[@]}" -o "$folder/native_test"
done

qemu-aarch64 build-linux-arm64/native_test
for processor in Haswell Nehalem; do
  qemu-x86_64 -cpu "$processor,check=off" build-linux-x64/native_test
done
