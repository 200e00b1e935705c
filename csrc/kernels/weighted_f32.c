// Weighted sums in float32: the arithmetic that the shared kernel bodies are compiled with.
#include "kernel.h"

#define WEIGHTED(name) name##_f32
typedef float element, factor;
typedef vf32 vfactor, vsums;
enum { QUANTIZED = false, STAGES_INPUT = false, GROUP = 1, MATMUL_GROUP = 1, UNIT_VECS = 1 };
#undef MULTIPLIES_BLOCKS

INLINE vsums accumulate(vsums sums, vfactor x, vfactor w) { return multiply_add(x, w, sums); }
INLINE vfactor broadcast(const factor *p) { return splat(*p); }
INLINE vfactor load_compact(const char *p) { return LOAD(vfactor, p); }
INLINE void load_unit(vfactor *column, const element *const *rows, int count, ptrdiff_t offset) {
  (void)count;
  *column = LOAD(vfactor, rows[0] + offset);
}
INLINE vf32 load_spread(const element *p) { return LOAD(vf32, p); }
#define accumulate_lane multiply_add_lane

// Stores `count` channels of each of `rows` pixels, from byte `offset` on.
INLINE void store_sums(int rows, int vecs, const vsums *sums, const float *scales, char *const *pixels,
                       int64_t offset, int64_t count, const ann_result *result) {
  (void)scales;
  const vf32 low = splat(result->low), high = splat(result->high);
  const int64_t last_bytes = 4 * (count - (vecs - 1) * LANES);
  UNROLL for (int r = 0; r < rows; r++) {
    char *out = pixels[r] + offset;
    UNROLL for (int v = 0; v < vecs; v++) {
      const vq8 clamped = (vq8)at_most(at_least(sums[r * vecs + v], low), high);
      store_up_to(out + v * VEC_BYTES, clamped, v < vecs - 1 ? VEC_BYTES : last_bytes);
    }
  }
}

#include "convolution.h"
#include "depthwise.h"
#include "lstm.h"
#include "peak.h"
#include "winograd.h"
