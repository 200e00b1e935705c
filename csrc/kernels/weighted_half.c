// Weighted sums of floats rounded to 16 bits, for fast_math, where the instruction set multiplies those.
#include "kernel.h"

#ifdef MULTIPLIES_HALVES

#define WEIGHTED(name) name##_half
typedef float element;
typedef int16_t factor, compact_factor;
typedef vi16 vfactor;
typedef vf32 vsums;
enum { QUANTIZED = false, STAGES_INPUT = true, GROUP = HALF_GROUP, MATMUL_GROUP = GROUP };
#undef MULTIPLIES_BLOCKS
#undef MULTIPLIES_BY_LANE

#if HALF_GROUP == 1
#define SUMS_IN_HALVES
#else
#define accumulate dot_halves
INLINE vfactor broadcast(const factor *p) { return (vfactor)splat_int(LOAD(int32_t, p)); }
INLINE vfactor load_compact(const char *p) { return LOAD(vfactor, p); }
#endif
#define TO_FACTOR(x) to_halves(splat(x), splat(x))[0]
INLINE vfactor load_spread(const element *p) { return to_halves(LOAD(vf32, p), LOAD(vf32, p + LANES)); }

#include "store_floats.h"
#include "convolution.h"
#include "packing.h"

#endif
