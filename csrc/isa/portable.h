// Any processor: lane-by-lane loops, which the compiler vectorizes as it can.
#include <math.h>
#include <stdint.h>

#define VEC_BYTES 16
#define WIDENS_BYTES 1
typedef int8_t q8;
#include "types.h"

enum { TILE_VECS = 2, TILE_ROWS = 4, NARROW_TILE_ROWS = 8, DOT_GROUP = 1, DEPTHWISE_VECS = 1 };

#define EACH(type, expression)                                                             \
  ({                                                                                       \
    type each_ = {0};                                                                      \
    for (unsigned i = 0; i < sizeof each_ / sizeof each_[0]; i++) each_[i] = (expression); \
    each_;                                                                                 \
  })

INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c) { return a * b + c; }
INLINE vf32 at_least(vf32 v, vf32 low) { return choose(v < low, low, v); }
INLINE vf32 at_most(vf32 v, vf32 high) { return choose(v > high, high, v); }
INLINE vf32 number_at_least(vf32 v, vf32 low) { return choose(v > low, v, low); }
INLINE vi32 int_max(vi32 a, vi32 b) { return choose_int(a > b, a, b); }
INLINE vi32 int_min(vi32 a, vi32 b) { return choose_int(a < b, a, b); }
INLINE vq8 byte_max(vq8 a, vq8 b) { return EACH(vq8, a[i] > b[i] ? a[i] : b[i]); }
INLINE vq8 byte_min(vq8 a, vq8 b) { return EACH(vq8, a[i] < b[i] ? a[i] : b[i]); }
INLINE vf32 square_root(vf32 v) { return EACH(vf32, sqrtf(v[i])); }
INLINE vi32 round_to_int(vf32 v) { return EACH(vi32, (int32_t)lrintf(v[i])); }
INLINE bool any_lane(vi32 mask) { return mask[0] | mask[1] | mask[2] | mask[3]; }
INLINE vi32 load_q8(const q8 *p) { return EACH(vi32, p[i]); }
INLINE vi16 widen_bytes(const q8 *p) { return EACH(vi16, p[i]); }
INLINE vi32 load_q16(const int16_t *p) { return EACH(vi32, p[i]); }
INLINE vq8 look_up(vq8 v, const q8 *table) { return EACH(vq8, table[(uint8_t)v[i]]); }

// Moved up 13 bits, a half is a float 2^112 times too small, subnormal or not.
INLINE vf32 load_f16(const int16_t *p) {
  const vi32 half = load_q16(p), magnitude = (half & 0x7fff) << 13;
  const vi32 finite = (vi32)((vf32)magnitude * 0x1p112f);
  return (vf32)(choose_int(magnitude >= 0x7c00 << 13, magnitude | 0x7f800000, finite) | (half & INT32_MIN));
}

// Adding a float 2^13 times as large rounds away the bits that a half lacks.
INLINE void store_f16(int16_t *p, vf32 v) {
  const vf32 magnitude = at_most((vf32)((vi32)v & INT32_MAX), splat(65536));
  const vf32 rounder = at_least((vf32)((vi32)magnitude & 0x7f800000), splat(0x1p-14f)) * 0x1p13f;
  const vi32 finite = (vi32)((magnitude + rounder - rounder) * 0x1p-112f) >> 13;
  const vi32 half = choose_int(v == v, finite, splat_int(0x7e00)) | ((vi32)v >> 16 & 0x8000);
  for (int i = 0; i < LANES; i++) p[i] = (int16_t)half[i];
}

INLINE vq8 narrow(vi32 a, vi32 b, vi32 c, vi32 d, int32_t zero) {
  vi32 all[4] = {a, b, c, d};
  for (int v = 0; v < 4; v++) all[v] = int_min(int_max(all[v] + zero, splat_int(-128)), splat_int(127));
  return EACH(vq8, (q8)all[i / LANES][i % LANES]);
}

typedef int16_t operand;
typedef VECTOR(int16_t, 8) voperand;

INLINE vi32 dot(vi32 sums, voperand x, voperand w) {
  return sums + __builtin_convertvector(x, vi32) * __builtin_convertvector(w, vi32);
}
INLINE voperand splat_group(const operand *p) { return *p + (voperand){0}; }
INLINE voperand widen_weights(const int8_t *p) { return EACH(voperand, p[i]); }
INLINE voperand zip_pixels(int v, const q8 *const *pixels, int count) {
  (void)v, (void)count;
  return widen_weights(pixels[0]);
}
