// Nothing but independent multiplications, PEAK_SUMS vectors of them for each row, to measure the
// processor's peak. The output is the number of multiply-adds done.
#pragma once

enum { PEAK_SUMS = TILE_ROWS * TILE_VECS };

KERNEL(WEIGHTED(peak)) {
  vsums sums[PEAK_SUMS];
  UNROLL for (int i = 0; i < PEAK_SUMS; i++) sums[i] = (vsums){0} + (int8_t)i;
  vfactor x = {0};
  for (int64_t row = task->begin; row < task->end; row++) {
    UNROLL for (int i = 0; i < PEAK_SUMS; i++) {
      OPAQUE(x);
#ifdef MULTIPLIES_BLOCKS
      sums[i] = multiply_block(sums[i], x, x);
#else
      sums[i] = accumulate(sums[i], x, x);
#endif
    }
  }
  UNROLL for (int i = 1; i < PEAK_SUMS; i++) sums[0] += sums[i];
  STORE(task->scratch, sums[0]);
  STORE(row_at(task, 0, 0), (int64_t)((task->end - task->begin) * PEAK_SUMS * LANES * MATMUL_GROUP));
}
