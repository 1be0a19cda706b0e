// Knights Landing: sixteen lanes of 32 bits, but bytes and words only through AVX2.
#ifdef __x86_64__
#include "core/isa/target.h"

#define EFOREST_ISA knl
#define EFOREST_BIN_VECTOR_BYTES 32
EFOREST_TARGET("avx2,bmi,bmi2,popcnt,avx512f,avx512cd")
#include "core/simd/lanes16.h"
// The kernels are written over those lanes.
#include "core/isa/table.h"
EFOREST_END_TARGET
#endif
