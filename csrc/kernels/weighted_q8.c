// Weighted sums of bytes: the arithmetic that the shared kernel bodies are compiled with.
//
// With w the packed weights, `excess` their zero point and z the input's,
//   sum (x - z)(w - excess) = sum x w - excess sum x - z sum (w - excess).
// The last term is folded into the bias, and `excess` is 0 unless the weights span more than an operand.
// Partial sums may wrap around; Python has checked that the true one fits.
#include "kernel.h"

#define WEIGHTED(name) name##_q8
typedef q8 element;
typedef operand factor;
typedef int8_t compact_factor;
typedef voperand vfactor;
typedef vi32 vsums;
enum { QUANTIZED = true, STAGES_INPUT = WIDENS_BYTES, GROUP = DOT_GROUP, UNIT_VECS = DEPTHWISE_VECS };
#ifdef MULTIPLIES_BLOCKS
enum { MATMUL_GROUP = BLOCK_DEPTH };
#else
enum { MATMUL_GROUP = DOT_GROUP };
#endif

#define accumulate dot
#define accumulate_lane dot_lane
#define broadcast splat_group
#define load_spread widen_bytes
#define load_unit load_column

INLINE vfactor load_compact(const char *p) {
#if WIDENS_BYTES
  return widen_weights((const int8_t *)p);
#else
  return LOAD(vfactor, p);
#endif
}

// Stores `count` channels of each of `rows` pixels, from byte `offset` on. Narrowing takes four
// vectors, so narrow tiles share it between pixels.
INLINE void store_sums(int rows, int vecs, const vsums *sums, const float *scales, char *const *pixels,
                       int64_t offset, int64_t count, const ann_result *result) {
  if (__builtin_expect(result->type == ANN_I32, false)) {
    vsums spilled[NARROW_TILE_ROWS * 4];
    UNROLL for (int i = 0; i < rows * vecs; i++) spilled[i] = sums[i];
    for (int i = 0; i < rows * vecs; i++)
      store_up_to(pixels[i / vecs] + offset + i % vecs * VEC_BYTES, (vq8)spilled[i],
                  4 * (count - i % vecs * LANES));
    return;
  }
  const int32_t zero = result->zero;
  const vq8 low = (q8)((int32_t)result->low + zero) + (vq8){0},
            high = (q8)((int32_t)result->high + zero) + (vq8){0};
  const int share = vecs == 3 ? 4 : vecs, together = 4 / share;
  vq8 bytes[NARROW_TILE_ROWS];
  UNROLL for (int first = 0; first < rows; first += together) {
    vi32 steps[4];
    UNROLL for (int i = 0; i < 4; i++) {
      const int r = MIN(first + i / share, rows - 1), v = MIN(i % share, vecs - 1);
      steps[i] = round_to_int(to_float(sums[r * vecs + v]) * LOAD(vf32, scales + v * LANES));
    }
    bytes[first / together] =
        byte_min(byte_max(narrow(steps[0], steps[1], steps[2], steps[3], zero), low), high);
  }
  const char *narrowed = (const char *)bytes;
  if (__builtin_expect(count == vecs * LANES, true)) {
    UNROLL for (int r = 0; r < rows; r++)
      memcpy(pixels[r] + offset, narrowed + r * share * LANES, vecs * LANES);
    return;
  }
  UNROLL for (int r = 0; r < rows; r++) {
    vq8 pixel = {0};
    memcpy(&pixel, narrowed + r * share * LANES, share * LANES);
    store_first(pixels[r] + offset, pixel, count & (share * LANES - 1));
  }
}

#include "convolution.h"
#include "depthwise.h"
#include "lstm.h"
#include "peak.h"
#if WIDENS_BYTES
#include "winograd.h"
#endif
