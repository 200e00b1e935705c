// The greatest of a run of values.
#pragma once
#include "stored.h"

// The lanes' greatest or least over at least a vector of integers.
INLINE vq8 extreme_lanes(ann_type type, const char *in, int64_t bytes, bool least) {
  vq8 best = LOAD(vq8, in + bytes - VEC_BYTES), other = best;
  int64_t i = 0;
  for (; i + 2 * VEC_BYTES < bytes; i += 2 * VEC_BYTES) {
    best = extreme(type, least, best, LOAD(vq8, in + i));
    other = extreme(type, least, other, LOAD(vq8, in + i + VEC_BYTES));
  }
  if (i + VEC_BYTES < bytes) other = extreme(type, least, other, LOAD(vq8, in + i));
  return extreme(type, least, best, other);
}

// Lanes whose greatest is that of `sign` times the stored values, which are exact as floats.
INLINE vf32 greatest_lanes(ann_type type, const void *in, int64_t count, float sign, bool keeps_nan) {
  vq8 folded[2] = {0};  // With room for the last load to read past the first.
  const int64_t bytes = count * size_of(type);
  if (type != ANN_F32 && bytes > VEC_BYTES) {
    *folded = sign < 0 ? extreme_lanes(type, in, bytes, true) : extreme_lanes(type, in, bytes, false);
    in = folded, count = VEC_BYTES / size_of(type);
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
