// Reading and writing tensors of any real type, a block of four vectors at a time. Callers pass the
// type as a constant, so each loop is compiled for it.
#pragma once
#include "kernel.h"

enum { BLOCK_VECS = 4, BLOCK = BLOCK_VECS * LANES };
enum { LEAST_BYTE = (q8)-1 < 0 ? -128 : 0 };

typedef VECTOR(int64_t, 2 * VEC_BYTES) vwide;  // As many lanes as a vi32.

#define EACH_VECTOR(v) UNROLL for (int v = 0; v < BLOCK_VECS; v++)

#define FOR_REAL_TYPE(type, function, ...)             \
  ((type) == ANN_F32  ? function(ANN_F32, __VA_ARGS__) \
   : (type) == ANN_Q8 ? function(ANN_Q8, __VA_ARGS__)  \
                      : function(ANN_Q16, __VA_ARGS__))

INLINE int64_t size_of(ann_type type) {
  return type == ANN_Q8 || type == ANN_BOOL   ? 1
         : type == ANN_Q16 || type == ANN_F16 ? 2
         : type == ANN_I64                    ? 8
                                              : 4;
}

INLINE vi32 load_integers(ann_type type, const void *p, int64_t i) {
  if (type == ANN_Q8) return load_q8((const q8 *)p + i);
  if (type == ANN_Q16) return load_q16((const int16_t *)p + i);
  return LOAD(vi32, (const int32_t *)p + i);
}

// Stored values less the zero point.
INLINE vf32 load_steps(ann_type type, const void *p, int64_t i, int32_t zero) {
  if (type == ANN_F32) return LOAD(vf32, (const float *)p + i);
  if (type == ANN_F16) return load_f16((const int16_t *)p + i);
  if (type == ANN_I64) return __builtin_convertvector(LOAD(vwide, (const int64_t *)p + i), vf32);
  return to_float(load_integers(type, p, i) - zero);
}

INLINE vf32 load_real(ann_type type, const void *p, int64_t i, ann_encoding encoding) {
  const vf32 steps = load_steps(type, p, i, encoding.zero);
  return type == ANN_F32 || type == ANN_F16 ? steps : steps * encoding.scale;
}

INLINE float real_at(const void *p, int64_t i, ann_encoding encoding) {
  if (encoding.type == ANN_F32) return ((const float *)p)[i];
  const int32_t stored = encoding.type == ANN_Q8 ? ((const q8 *)p)[i] : ((const int16_t *)p)[i];
  return (float)(stored - encoding.zero) * encoding.scale;
}

INLINE vq8 splat_byte(int32_t x) { return (q8)x + (vq8){0}; }

INLINE vq8 clamped_bytes(vq8 stored, ann_result result) {
  const vq8 low = splat_byte((int32_t)result.low + result.zero);
  return byte_min(byte_max(stored, low), splat_byte((int32_t)result.high + result.zero));
}

#define EVEN(lane, first) 2 * (lane + first)

INLINE vi16 low_halves(vi32 a, vi32 b) {
  return SHUFFLE(vi16, (vi16)a, (vi16)b, LANE_LIST(EVEN, 0), LANE_LIST(EVEN, LANES));
}

// Stores the first `count` of a block's values, or all of them, from element `i` on.
INLINE void store_block(ann_type type, void *p, int64_t i, const vf32 *values, int64_t count,
                        ann_result result) {
  char *out = (char *)p + i * size_of(type);
  const vf32 low = splat(result.low), high = splat(result.high);
  if (type == ANN_F32) {
    EACH_VECTOR(v) {
      const vf32 clamped = at_most(at_least(values[v], low), high);
      store_up_to(out + v * VEC_BYTES, (vq8)clamped, 4 * (MIN(count, BLOCK) - v * LANES));
    }
    return;
  }
  vi32 steps[BLOCK_VECS];
  EACH_VECTOR(v) steps[v] = round_to_int(at_most(number_at_least(values[v] * result.scale, low), high));
  if (type == ANN_Q8) {
    store_up_to(out, narrow(steps[0], steps[1], steps[2], steps[3], result.zero), count);
    return;
  }
  UNROLL for (int v = 0; v < BLOCK_VECS; v += 2) {
    int16_t halves[2 * LANES];
    if (type == ANN_F16) store_f16(halves, values[v]), store_f16(halves + LANES, values[v + 1]);
    if (type == ANN_Q16) STORE(halves, low_halves(steps[v] + result.zero, steps[v + 1] + result.zero));
    store_up_to(out + v / 2 * VEC_BYTES, LOAD(vq8, halves), 2 * (count - v * LANES));
  }
}
