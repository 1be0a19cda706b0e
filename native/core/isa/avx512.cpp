// Skylake servers, Zen 4 and later.
#ifdef __x86_64__
#include "core/isa/target.h"

#define EFOREST_ISA avx512
#define EFOREST_BIN_VECTOR_BYTES 64
EFOREST_TARGET("avx2,bmi,bmi2,popcnt,avx512f,avx512cd,avx512bw,avx512vl,avx512dq")
#include "core/simd/lanes16.h"
// The kernels are written over those lanes.
#include "core/isa/table.h"
EFOREST_END_TARGET
#endif
