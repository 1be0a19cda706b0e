// Any processor. The compiler maps four lanes to SSE2 or NEON where it has them.
#include "core/isa/target.h"

#define EFOREST_ISA portable
#define EFOREST_BIN_VECTOR_BYTES 16
#include "core/simd/lanes4.h"
// The kernels are written over those lanes.
#include "core/isa/table.h"
