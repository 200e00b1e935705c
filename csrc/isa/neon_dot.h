// Armv8.2 with the dot product, as in the Cortex-A55 and A76.
#define WIDENS_BYTES 0
#include "arm.h"

typedef int8_t operand;
typedef int8x16_t voperand;
enum { DOT_GROUP = 4 };

INLINE vi32 dot(vi32 sums, voperand x, voperand w) { return vdotq_s32(sums, x, w); }
INLINE vi32 dot_lane(vi32 sums, voperand x, voperand w, int lane) {
  __asm__ volatile("sdot %0.4s, %1.16b, %2.4b[%c3]" : "+w"(sums) : "w"(w), "w"(x), "i"(lane));
  return sums;
}
INLINE voperand splat_group(const operand *p) { return (voperand)splat_int(LOAD(int32_t, p)); }

INLINE voperand zip_pixels(int v, const q8 *const *pixels, int count) {
  int8x16_t p[4];
  UNROLL for (int i = 0; i < 4; i++) p[i] = vld1q_s8(pixels[i < count ? i : count - 1]);
  const int16x8_t top = (int16x8_t)(v / 2 ? vzip2q_s8(p[0], p[1]) : vzip1q_s8(p[0], p[1]));
  const int16x8_t bottom = (int16x8_t)(v / 2 ? vzip2q_s8(p[2], p[3]) : vzip1q_s8(p[2], p[3]));
  return (voperand)(v % 2 ? vzip2q_s16(top, bottom) : vzip1q_s16(top, bottom));
}

// float16, for fast_math.
#define MULTIPLIES_HALVES
#define HALF_GROUP 1
typedef float16x8_t vhalves;

INLINE vi16 to_halves(vf32 first, vf32 second) {
  return (vi16)vcvt_high_f16_f32(vcvt_f16_f32(first), second);
}
INLINE vf32 widen_halves(vhalves v, int half) {
  return half ? vcvt_high_f32_f16(v) : vcvt_f32_f16(vget_low_f16(v));
}
INLINE vhalves multiply_add_half_lane(vhalves sums, vhalves x, vhalves w, int lane) {
  __asm__ volatile("fmla %0.8h, %1.8h, %2.h[%c3]" : "+w"(sums) : "w"(w), "x"(x), "i"(lane));
  return sums;
}
