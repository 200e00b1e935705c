// Weighted sums of bytes by small weights, which x86 without VNNI can add up in int16: see segments.h.
#include "segments.h"

#ifdef MULTIPLIES_PAIRS

#define WEIGHTED(name) name##_small
#define SUMS_SEGMENTS
typedef q8 element, factor, compact_factor;
typedef vi32 vfactor, vsums;
enum { QUANTIZED = true, STAGES_INPUT = false, GROUP = 4, MATMUL_GROUP = 4 };

#define load_spread widen_bytes
INLINE vfactor broadcast(const factor *p) { return splat_int(LOAD(int32_t, p)); }

#include "store_bytes.h"
#include "convolution.h"

#endif
