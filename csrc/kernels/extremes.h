// The greatest of a run of values.
#pragma once
#include "encoding.h"
#include "functions.h"

// The lanes' greatest or least over at least a vector of bytes.
INLINE vq8 extreme_bytes(const q8 *in, int64_t count, bool least) {
  vq8 best = LOAD(vq8, in + count - VEC_BYTES);
  for (int64_t i = 0; i + VEC_BYTES < count; i += VEC_BYTES)
    best = least ? byte_min(best, LOAD(vq8, in + i)) : byte_max(best, LOAD(vq8, in + i));
  return best;
}

// Lanes whose greatest is that of `sign` times the stored values, which are exact as floats.
INLINE vf32 greatest_lanes(ann_type type, const void *in, int64_t count, float sign, bool keeps_nan) {
  q8 bytes[2 * VEC_BYTES] = {0};  // With room for the last load to read past them.
  if (type == ANN_Q8 && count > VEC_BYTES) {
    STORE(bytes, sign < 0 ? extreme_bytes(in, count, true) : extreme_bytes(in, count, false));
    in = bytes, count = VEC_BYTES;
  }
#define GREATER(best, value) \
  (type == ANN_F32 && keeps_nan ? maximum(best, value) : number_at_least(value, best))
  vf32 best[BLOCK_VECS];
  EACH_VECTOR(v) best[v] = splat(-INFINITY);
  int64_t i = 0;
  for (; i + BLOCK <= count; i += BLOCK) {
    EACH_VECTOR(v) best[v] = GREATER(best[v], sign * load_steps(type, in, i + v * LANES, 0));
  }
  vf32 all = i ? GREATER(GREATER(best[0], best[1]), GREATER(best[2], best[3])) : best[0];
  for (; i + LANES <= count; i += LANES) all = GREATER(all, sign * load_steps(type, in, i, 0));
  return GREATER(all, choose(first_lanes(count - i), sign * load_steps(type, in, i, 0), all));
#undef GREATER
}

// NaN is passed over.
INLINE float greatest_of(ann_type type, const void *in, int64_t count, float sign) {
  return FOLD(at_least, greatest_lanes(type, in, count, sign, false));
}
