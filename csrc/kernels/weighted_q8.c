// Weighted sums of bytes: the arithmetic that the shared kernel bodies are compiled with.
//
// With w the packed weights, `excess` their zero point and z the input's,
//   sum (x - z)(w - excess) = sum x w - excess sum x - z sum (w - excess).
// The last term is folded into the bias, and `excess` is 0 unless the weights span more than an operand.
// Partial sums may wrap around; Python has checked that the true one fits.
#include "kernel.h"

#define WEIGHTED(name) name##_q8
#define HAS_EXCESS
typedef q8 element;
typedef operand factor;
typedef int8_t compact_factor;
typedef voperand vfactor;
typedef vi32 vsums;
enum { QUANTIZED = true, STAGES_INPUT = WIDENS_BYTES, GROUP = DOT_GROUP, ZIPPED_VECS = DEPTHWISE_VECS };
#ifdef MULTIPLIES_BLOCKS
enum { MATMUL_GROUP = BLOCK_DEPTH };
#else
enum { MATMUL_GROUP = DOT_GROUP };
#endif

#define accumulate dot
#define accumulate_lane dot_lane
#define broadcast splat_group
#define load_spread widen_bytes

INLINE vfactor load_compact(const char *p) {
#if WIDENS_BYTES
  return widen_weights((const int8_t *)p);
#else
  return LOAD(vfactor, p);
#endif
}

#include "store_bytes.h"

#ifdef ZIPS_BY_16_BYTES
#define IS_ZIPPED_OUT_OF_ORDER
enum { HAS_NARROW_UNITS = true };
INLINE int64_t zipped_lane(int64_t channel) {
  return channel / 4 % 4 * LANES + channel / 16 * 4 + channel % 4;
}

INLINE vfactor load_unit(int vecs, int v, const q8 *const *pixels, int count) {
  return vecs == 1 ? zip_narrow(pixels, count) : zip_pixels(v, pixels, count);
}

INLINE void store_zipped(const vsums *sums, const float *scales, char *out, int64_t count,
                         const ann_result *result) {
  vi32 steps[4];
  UNROLL for (int v = 0; v < 4; v++) steps[v] = scaled(sums[v], scales + v * LANES);
  vq8 bytes = narrow_by_16_bytes(steps[0], steps[1], steps[2], steps[3], result->zero);
  clamp_further(&bytes, 1, result);
  store_up_to(out, bytes, count);
}
#else
enum { HAS_NARROW_UNITS = DEPTHWISE_VECS == 1 };
#define load_unit(vecs, ...) zip_pixels(__VA_ARGS__)
#endif

#include "convolution.h"
#include "depthwise.h"
#include "lstm.h"
#include "peak.h"
#if WIDENS_BYTES
#include "winograd.h"
#endif
#ifdef MULTIPLIES_PAIRS
#include "segmenting.h"
#endif
