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

// Rows past `count` repeat the last one; their weights are zero.
INLINE void load_column(voperand *column, const q8 *const *rows, int count, ptrdiff_t offset) {
  int8x16_t r[4];
  UNROLL for (int i = 0; i < 4; i++) r[i] = vld1q_s8(rows[i < count ? i : count - 1] + offset);
  const int16x8_t top[2] = {(int16x8_t)vzip1q_s8(r[0], r[1]), (int16x8_t)vzip2q_s8(r[0], r[1])};
  const int16x8_t bottom[2] = {(int16x8_t)vzip1q_s8(r[2], r[3]), (int16x8_t)vzip2q_s8(r[2], r[3])};
  UNROLL for (int half = 0; half < 2; half++) {
    column[2 * half] = (voperand)vzip1q_s16(top[half], bottom[half]);
    column[2 * half + 1] = (voperand)vzip2q_s16(top[half], bottom[half]);
  }
}

// float16, for fast_math. Each 32-bit lane holds two float16 sums, for even and for odd products.
#define MULTIPLIES_HALVES
#define SUMS_HALVES
INLINE vi16 to_halves(vf32 first, vf32 second) {
  return (vi16)vcvt_high_f16_f32(vcvt_f16_f32(first), second);
}
INLINE vf32 dot_halves(vf32 sums, vi16 x, vi16 w) {
  sums = (vf32)vfmaq_f16((float16x8_t)sums, (float16x8_t)x, (float16x8_t)w);
  OPAQUE(sums);
  return sums;
}
INLINE vf32 widen_half_sums(vf32 sums) {
  return vpaddq_f32(vcvt_f32_f16(vget_low_f16((float16x8_t)sums)), vcvt_high_f32_f16((float16x8_t)sums));
}
