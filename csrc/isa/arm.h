// What every AArch64 processor has.
#pragma once
#include <arm_neon.h>

#define VEC_BYTES 16
typedef int8_t q8;
#include "types.h"

// 16 sums cover the latency of four multiply pipes, and leave registers for a vector of each row.
enum { TILE_VECS = 4, TILE_ROWS = 4, NARROW_TILE_ROWS = 8, DEPTHWISE_VECS = 4 };

INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c) { return vfmaq_f32(c, a, b); }
INLINE vf32 at_least(vf32 v, vf32 low) { return vmaxq_f32(v, low); }
INLINE vf32 at_most(vf32 v, vf32 high) { return vminq_f32(v, high); }
INLINE vf32 number_at_least(vf32 v, vf32 low) { return vmaxnmq_f32(v, low); }
INLINE vi32 int_max(vi32 a, vi32 b) { return vmaxq_s32(a, b); }
INLINE vi32 int_min(vi32 a, vi32 b) { return vminq_s32(a, b); }
INLINE vq8 byte_max(vq8 a, vq8 b) { return vmaxq_s8(a, b); }
INLINE vq8 byte_min(vq8 a, vq8 b) { return vminq_s8(a, b); }
INLINE vf32 square_root(vf32 v) { return vsqrtq_f32(v); }
INLINE vi32 round_to_int(vf32 v) { return vcvtnq_s32_f32(v); }
INLINE bool any_lane(vi32 mask) { return vminvq_s32(mask); }
INLINE vi32 load_q8(const q8 *p) { return vmovl_s16(vget_low_s16(vmovl_s8(vld1_s8(p)))); }
INLINE vi16 widen_bytes(const q8 *p) { return vmovl_s8(vld1_s8(p)); }
INLINE vi32 load_q16(const int16_t *p) { return vmovl_s16(vld1_s16(p)); }
INLINE vf32 load_f16(const int16_t *p) { return vcvt_f32_f16(vreinterpret_f16_s16(vld1_s16(p))); }
INLINE void store_f16(int16_t *p, vf32 v) { vst1_s16(p, vreinterpret_s16_f16(vcvt_f16_f32(v))); }

INLINE vq8 narrow(vi32 a, vi32 b, vi32 c, vi32 d, int32_t zero) {
  const int16x8_t zeros = vdupq_n_s16((int16_t)zero);
  const int16x8_t low = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(a), b), zeros);
  const int16x8_t high = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(c), d), zeros);
  return vqmovn_high_s16(vqmovn_s16(low), high);
}

INLINE vq8 look_up(vq8 v, const q8 *table) {
  int8x16_t found = vqtbl4q_s8(vld1q_s8_x4(table), (uint8x16_t)v);
  UNROLL for (int start = 64; start < 256; start += 64) {
    found = vqtbx4q_s8(found, vld1q_s8_x4(table + start), (uint8x16_t)v - (uint8_t)start);
  }
  return found;
}

// Multiplying by one lane of a vector saves a broadcast load for each row. These are assembly since
// GCC reorders the intrinsics, and copies their sums from register to register.
#define MULTIPLIES_BY_LANE

INLINE vf32 multiply_add_lane(vf32 sums, vf32 x, vf32 w, int lane) {
  __asm__ volatile("fmla %0.4s, %1.4s, %2.s[%c3]" : "+w"(sums) : "w"(w), "w"(x), "i"(lane));
  return sums;
}
