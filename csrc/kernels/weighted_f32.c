// Weighted sums in float32: the arithmetic that the shared kernel bodies are compiled with.
#include "kernel.h"

#define WEIGHTED(name) name##_f32
typedef float element, factor, compact_factor;
typedef vf32 vfactor, vsums;
enum { QUANTIZED = false, STAGES_INPUT = false, GROUP = 1, MATMUL_GROUP = 1, ZIPPED_VECS = 1 };
enum { HAS_NARROW_UNITS = true };
#undef MULTIPLIES_BLOCKS

INLINE vsums accumulate(vsums sums, vfactor x, vfactor w) { return multiply_add(x, w, sums); }
INLINE vfactor broadcast(const factor *p) { return splat(*p); }
INLINE vfactor load_compact(const char *p) { return LOAD(vfactor, p); }
INLINE vf32 load_spread(const element *p) { return LOAD(vf32, p); }
#define load_unit(vecs, v, pixels, count) ((void)(v), load_spread(pixels[0]))
#define accumulate_lane multiply_add_lane

#include "store_floats.h"
#include "convolution.h"
#include "depthwise.h"
#include "lstm.h"
#include "peak.h"
#include "winograd.h"
