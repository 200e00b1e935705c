// The first index of the greatest or least of TERMS values that lie STEP apart. NaN wins, as in NumPy.
#include "common.cl"

kernel void arg_best(global INDEX_TYPE *restrict y, global const X_TYPE *restrict x) {
  const int i = get_global_id(0);
  if (i >= COUNT) return;
  x += i / STEP * (TERMS * STEP) + i % STEP;
  float best = LOAD(X_TYPE, x, 0);
  int place = 0;
  for (int k = 1; k < TERMS && !isnan(best); k++) {
    const float v = LOAD(X_TYPE, x, k * STEP);
    if (isnan(v) || (IS_MAX ? v > best : v < best)) {
      best = v;
      place = k;
    }
  }
  y[i] = place;
}
