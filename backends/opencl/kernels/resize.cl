// One output element for each work-item. The host tabulates, for each output row and column, the two
// input rows or columns that it lies between and the weight of the second.
#include "epilogue.cl"

static float blend(float a, float b, float weight) { return a + (b - a) * weight; }

kernel void resize(OUTPUT, global const X_TYPE *restrict x, global const int2 *restrict neighbours,
                   global const float *restrict weights) {
  const int i = get_global_id(0);
  if (i >= COUNT) return;
  const int pixel = i / CHANNELS, down = pixel / OUT_WIDTH % OUT_HEIGHT;
  const int across = OUT_HEIGHT + pixel % OUT_WIDTH;
  const int2 rows = neighbours[down] * (WIDTH * CHANNELS), columns = neighbours[across] * CHANNELS;
  x += pixel / (OUT_HEIGHT * OUT_WIDTH) * (HEIGHT * WIDTH * CHANNELS) + i % CHANNELS;
#if IS_BILINEAR
#define AT(row, column) (LOAD(X_TYPE, x, row + column) - X_ZERO)
  const float upper = blend(AT(rows.s0, columns.s0), AT(rows.s0, columns.s1), weights[across]);
  const float lower = blend(AT(rows.s1, columns.s0), AT(rows.s1, columns.s1), weights[across]);
  emit(OUTPUT_ARGUMENTS, i, blend(upper, lower, weights[down]));
#else
  emit(OUTPUT_ARGUMENTS, i, LOAD(X_TYPE, x, rows.s0 + columns.s0));
#endif
}
