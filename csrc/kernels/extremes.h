// The greatest of a run of values.
#pragma once
#include "encoding.h"
#include "functions.h"

// Of `sign` times the stored values, which are exact as floats. NaN is passed over.
INLINE float greatest_of(ann_type type, const void *in, int64_t count, float sign) {
  vf32 best[2] = {splat(-INFINITY), splat(-INFINITY)};
  int64_t i = 0;
  for (; i + 2 * LANES <= count; i += 2 * LANES) {
    UNROLL for (int v = 0; v < 2; v++) best[v] =
        number_at_least(sign * load_steps(type, in, i + v * LANES, 0), best[v]);
  }
  for (; i < count; i += LANES)
    best[0] =
        number_at_least(choose(first_lanes(count - i), sign * load_steps(type, in, i, 0), best[0]), best[0]);
  return FOLD(at_least, at_least(best[0], best[1]));
}
