// The output stage of the weighted kernels whose sums are int32.
#pragma once

// Stores `count` channels of each of `rows` pixels, from byte `offset` on. Narrowing takes four
// vectors, so narrow tiles share it between pixels.
INLINE void store_sums(int rows, int vecs, const vsums *sums, const float *scales, char *const *pixels,
                       int64_t offset, int64_t count, const ann_result *result) {
  if (__builtin_expect(result->type == ANN_I32, false)) {
    vsums spilled[NARROW_TILE_ROWS * 4];
    UNROLL for (int i = 0; i < rows * vecs; i++) spilled[i] = sums[i];
    for (int i = 0; i < rows * vecs; i++)
      store_up_to(pixels[i / vecs] + offset + i % vecs * VEC_BYTES, (vq8)spilled[i],
                  4 * (count - i % vecs * LANES));
    return;
  }
  const int32_t zero = result->zero;
  const vq8 low = (q8)((int32_t)result->low + zero) + (vq8){0},
            high = (q8)((int32_t)result->high + zero) + (vq8){0};
  const int share = vecs == 3 ? 4 : vecs, together = 4 / share;
  vq8 bytes[NARROW_TILE_ROWS];
  UNROLL for (int first = 0; first < rows; first += together) {
    vi32 steps[4];
    UNROLL for (int i = 0; i < 4; i++) {
      const int r = MIN(first + i / share, rows - 1), v = MIN(i % share, vecs - 1);
      steps[i] = round_to_int(to_float(sums[r * vecs + v]) * LOAD(vf32, scales + v * LANES));
    }
    bytes[first / together] = narrow(steps[0], steps[1], steps[2], steps[3], zero);
  }
  if (__builtin_expect(result->high - result->low < 255, false))
    UNROLL for (int i = 0; i * together < rows; i++) bytes[i] = byte_min(byte_max(bytes[i], low), high);
  const char *narrowed = (const char *)bytes;
  if (__builtin_expect(count == vecs * LANES, true)) {
    UNROLL for (int r = 0; r < rows; r++)
      memcpy(pixels[r] + offset, narrowed + r * share * LANES, vecs * LANES);
    return;
  }
  UNROLL for (int r = 0; r < rows; r++) {
    vq8 pixel = {0};
    memcpy(&pixel, narrowed + r * share * LANES, share * LANES);
    store_first(pixels[r] + offset, pixel, count & (share * LANES - 1));
  }
}
