// The product of two computed tensors, one output element for each work-item.
// X_START and W_START give the first term of its sum, and later terms lie X_STEP and W_STEP apart.
#include "epilogue.cl"

kernel void matmul(OUTPUT, global const X_TYPE *restrict x, global const W_TYPE *restrict w) {
  const int i = get_global_id(0);
  if (i >= COUNT) return;
  x += X_START(i);
  w += W_START(i);
#if QUANTIZED
  SUM_TYPE total = 0;
  for (int k = 0; k < DEPTH; k++) total += (SUM_TYPE)(x[k * X_STEP] - X_ZERO) * (w[k * W_STEP] - W_ZERO);
#else
  float total = 0;
  for (int k = 0; k < DEPTH; k++)
    total = mad(LOAD(X_TYPE, x, k * X_STEP), LOAD(W_TYPE, w, k * W_STEP), total);
#endif
  emit(OUTPUT_ARGUMENTS, i, convert_float(total));
}
