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

// Lanes whose greatest is that of `sign` times the stored values, which are exact as floats. NaN is
// passed over.
INLINE vf32 greatest_lanes(ann_type type, const void *in, int64_t count, float sign) {
  q8 bytes[2 * VEC_BYTES] = {0};  // With room for the last load to read past them.
  if (type == ANN_Q8 && count > VEC_BYTES) {
    STORE(bytes, sign < 0 ? extreme_bytes(in, count, true) : extreme_bytes(in, count, false));
    in = bytes, count = VEC_BYTES;
  }
  vf32 best[BLOCK_VECS];
  EACH_VECTOR(v) best[v] = splat(-INFINITY);
  int64_t i = 0;
  for (; i + BLOCK <= count; i += BLOCK) {
    EACH_VECTOR(v) best[v] = number_at_least(sign * load_steps(type, in, i + v * LANES, 0), best[v]);
  }
  vf32 all = at_least(at_least(best[0], best[1]), at_least(best[2], best[3]));
  for (; i + LANES <= count; i += LANES) all = number_at_least(sign * load_steps(type, in, i, 0), all);
  return number_at_least(choose(first_lanes(count - i), sign * load_steps(type, in, i, 0), all), all);
}

INLINE float greatest_of(ann_type type, const void *in, int64_t count, float sign) {
  return FOLD(at_least, greatest_lanes(type, in, count, sign));
}
