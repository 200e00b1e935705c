// Max, average and L2 pooling, one output element for each work-item.
#include "epilogue.cl"

kernel void pool(OUTPUT, global const X_TYPE *restrict x) {
  const int i = get_global_id(0);
  if (i >= COUNT) return;
  const int pixel = i / CHANNELS, image = pixel / (OUT_HEIGHT * OUT_WIDTH);
  const int top = pixel / OUT_WIDTH % OUT_HEIGHT * STRIDE_HEIGHT - PAD_TOP;
  const int left = pixel % OUT_WIDTH * STRIDE_WIDTH - PAD_LEFT;
  const int first_row = max(top, 0), rows = max(min(top + KERNEL_HEIGHT, HEIGHT) - first_row, 0);
  const int first_column = max(left, 0), columns = max(min(left + KERNEL_WIDTH, WIDTH) - first_column, 0);
  const int count = COUNT_PADDING ? KERNEL_HEIGHT * KERNEL_WIDTH : rows * columns;

#if IS_MAX
  float total = rows * columns < count ? X_ZERO : -INFINITY;
#else
  SUM_TYPE total = 0;
#endif
  for (int row = first_row; row < first_row + rows; row++)
    for (int column = first_column; column < first_column + columns; column++) {
      const float v = LOAD(X_TYPE, x, ((image * HEIGHT + row) * WIDTH + column) * CHANNELS + i % CHANNELS);
#if IS_MAX
      total = greatest(total, v);
#else
      total += IS_L2 ? (SUM_TYPE)(v * v) : (SUM_TYPE)v - X_ZERO;
#endif
    }

#if IS_MAX
  emit(OUTPUT_ARGUMENTS, i, total);
#elif IS_L2
  emit(OUTPUT_ARGUMENTS, i, sqrt(total / count));
#else
  emit(OUTPUT_ARGUMENTS, i, convert_float(total) * divide(RESCALE, count));
#endif
}
