// The greatest of a run of values.
#pragma once
#include "encoding.h"
#include "functions.h"

// Lanes whose greatest is that of `sign` times the stored values, which are exact as floats. NaN is
// passed over.
INLINE vf32 greatest_lanes(ann_type type, const void *in, int64_t count, float sign) {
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
