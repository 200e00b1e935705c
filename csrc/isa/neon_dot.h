// Armv8.2 with the dot product, as in the Cortex-A55 and A76.
#define WIDENS_BYTES 0
#include "arm.h"

typedef int8_t operand;
typedef int8x16_t voperand;
enum { DOT_GROUP = 4 };

INLINE vi32 dot(vi32 sums, voperand x, voperand w) { return vdotq_s32(sums, x, w); }
INLINE vi32 dot_lane(vi32 sums, voperand x, voperand w, int lane) {
  return BY_LANE(vdotq_laneq_s32, sums, w, x, lane);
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
