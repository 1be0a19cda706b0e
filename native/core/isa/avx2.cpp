// Haswell, Zen and later.
#ifdef __x86_64__
#include "core/isa/target.h"

#define EFOREST_ISA avx2
#define EFOREST_BIN_VECTOR_BYTES 32
EFOREST_TARGET("avx2,bmi,bmi2,popcnt")
#include "core/simd/lanes8.h"
// The kernels are written over those lanes.
#include "core/isa/table.h"
EFOREST_END_TARGET
#endif
