// The output stage of the weighted kernels whose sums are float32.
#pragma once

// Stores `count` channels of each of `rows` pixels, from byte `offset` on.
INLINE void store_sums(int rows, int vecs, const vsums *sums, const float *scales, char *const *pixels,
                       int64_t offset, int64_t count, const ann_result *result) {
  (void)scales;
  const vf32 low = splat(result->low), high = splat(result->high);
  const int64_t last_bytes = 4 * (count - (vecs - 1) * LANES);
  UNROLL for (int r = 0; r < rows; r++) {
    char *out = pixels[r] + offset;
    UNROLL for (int v = 0; v < vecs; v++) {
      const vq8 clamped = (vq8)at_most(at_least(sums[r * vecs + v], low), high);
      store_up_to(out + v * VEC_BYTES, clamped, v < vecs - 1 ? VEC_BYTES : last_bytes);
    }
  }
}
