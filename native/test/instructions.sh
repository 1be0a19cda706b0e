#!/usr/bin/env bash
# `instructions.sh BUILD...` checks that each object holds only instructions that its processor has. qemu cannot
# run AVX-512, and compilers do slip, so each is disassembled and then assembled again for that processor alone.
set -euo pipefail
cd "$(dirname "$0")/../.."

declare -A extensions
extensions[portable]=generic64+nop+ibt
extensions[avx2]=${extensions[portable]}+avx2+bmi+bmi2+popcnt
extensions[knl]=${extensions[avx2]}+avx512f+avx512cd
extensions[avx512]=${extensions[knl]}+avx512bw+avx512vl+avx512dq

instructions_of() {
  objdump --disassemble --wide --no-addresses "$1" | awk -F '\t' '
    { sub(/ *#.*/, "", $3) }
    # The assembler cannot read the targets of jumps back, nor the longest padding.
    $3 == "" || $3 ~ /<|nopw/ { next }
    # GCC writes bsf with a prefix that old processors ignore, and that reads as tzcnt.
    { sub(/^tzcnt/, "bsf", $3) }
    # Byte 62 starts an AVX-512 instruction. Unmarked, it could be given the encoding of AVX2.
    $2 ~ /^62/ && $3 !~ /^\{evex\}/ { $3 = "{evex} " $3 }
    { print $3 }'
}

status=0
for object in $(for build; do sed "s|^|$build/Release/obj.target/eforest/|; s|cpp$|o|" native/sources.txt; done); do
  name=$(basename "$object" .o)
  allowed=${extensions[$name]:-${extensions[portable]}}
  if ! instructions_of "$object" | as -march="$allowed" -o /dev/null; then
    echo "$object has instructions beyond $allowed." >&2
    status=1
  fi
done
[[ $status == 0 ]] && echo "Each object keeps to its processor's instructions."
