// Armv8.0, as in the Cortex-A53: bytes are multiplied as int16.
#define WIDENS_BYTES 1
#include "arm.h"

typedef int16_t operand;
typedef int16x4_t voperand;
enum { DOT_GROUP = 1 };

INLINE vi32 dot(vi32 sums, voperand x, voperand w) { return vmlal_s16(sums, x, w); }
INLINE vi32 dot_lane(vi32 sums, voperand x, voperand w, int lane) {
#if defined(__clang__)  // It cannot put half a vector in one of the 16 registers that this needs.
  return vmlal_n_s16(sums, w, x[lane]);
#else
  __asm__ volatile("smlal %0.4s, %1.4h, %2.h[%c3]" : "+w"(sums) : "w"(w), "x"(x), "i"(lane));
  return sums;
#endif
}
INLINE voperand splat_group(const operand *p) { return vld1_dup_s16(p); }
INLINE voperand widen_weights(const int8_t *p) { return vget_low_s16(vmovl_s8(vld1_s8(p))); }

INLINE voperand zip_pixels(int v, const q8 *const *pixels, int count) {
  (void)count;
  const int8x16_t bytes = vld1q_s8(pixels[0]);
  const int16x8_t half = v / 2 ? vmovl_high_s8(bytes) : vmovl_s8(vget_low_s8(bytes));
  return v % 2 ? vget_high_s16(half) : vget_low_s16(half);
}
