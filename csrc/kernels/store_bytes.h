// The output stage of the weighted kernels whose sums are int32.
#pragma once
#include "encoding.h"

INLINE vi32 scaled(vi32 sums, const float *scales) {
  return round_to_int(to_float(sums) * LOAD(vf32, scales));
}

// Most layers' bounds are those of a byte, which narrowing has applied.
INLINE void clamp_further(vq8 *bytes, int count, const ann_result *result) {
  if (__builtin_expect((int32_t)(result->high - result->low) == 255, true)) return;
  UNROLL for (int i = 0; i < count; i++) bytes[i] = clamped_bytes(bytes[i], *result);
}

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
  const int share = vecs == 3 ? 4 : vecs, together = 4 / share;
  vq8 bytes[NARROW_TILE_ROWS];
  UNROLL for (int first = 0; first < rows; first += together) {
    vi32 steps[4];
    UNROLL for (int i = 0; i < 4; i++) {
      const int r = MIN(first + i / share, rows - 1), v = MIN(i % share, vecs - 1);
      steps[i] = scaled(sums[r * vecs + v], scales + v * LANES);
    }
    bytes[first / together] = narrow(steps[0], steps[1], steps[2], steps[3], result->zero);
  }
  clamp_further(bytes, (rows + together - 1) / together, result);
  const char *narrowed = (const char *)bytes;
  if (__builtin_expect(count == vecs * LANES, true)) {
    UNROLL for (int r = 0; r < rows; r++)
      memcpy(pixels[r] + offset, narrowed + r * share * LANES, vecs * LANES);
    return;
  }
  // As two pieces that may overlap.
  UNROLL for (int size = share * LANES / 2; size; size /= 2) {
    if (count < size) continue;
    UNROLL for (int r = 0; r < rows; r++) {
      memcpy(pixels[r] + offset, narrowed + r * share * LANES, size);
      memcpy(pixels[r] + offset + count - size, narrowed + r * share * LANES + count - size, size);
    }
    return;
  }
}
