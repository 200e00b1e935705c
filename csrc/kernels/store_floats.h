// The output stage of the weighted kernels whose sums are float32.
#pragma once

// Stores `count` channels of each of `rows` pixels, from byte `offset` on.
INLINE void store_sums(int rows, int vecs, vsums *sums, const float *scales, char *const *pixels,
                       int64_t offset, int64_t count, const ann_result *result) {
  (void)scales;
  if (result->low > -__builtin_inff())
    UNROLL for (int i = 0; i < rows * vecs; i++) sums[i] = at_least(sums[i], splat(result->low));
  if (result->high < __builtin_inff())
    UNROLL for (int i = 0; i < rows * vecs; i++) sums[i] = at_most(sums[i], splat(result->high));
  const int64_t last_bytes = 4 * (count - (vecs - 1) * LANES);
  UNROLL for (int r = 0; r < rows; r++) {
    char *out = pixels[r] + offset;
    UNROLL for (int v = 0; v < vecs; v++)
      store_up_to(out + v * VEC_BYTES, (vq8)sums[r * vecs + v], v < vecs - 1 ? VEC_BYTES : last_bytes);
  }
}
