// AVX-512 BW, DQ and VL; with VNNI where avx512_vnni.h includes this.
#include <stdint.h>

#if defined(ANN_EMULATE_AVX512)
#include "avx512_emulation.h"
#else
#include <immintrin.h>
#endif

#define VEC_BYTES 64
#ifndef WIDENS_BYTES
#define WIDENS_BYTES 1
#endif
typedef uint8_t q8;
#include "types.h"

enum { TILE_VECS = 4, TILE_ROWS = 6, NARROW_TILE_ROWS = 8, DEPTHWISE_VECS = 4 };

#define MM(name) _mm512_##name
typedef __m512i vint;
typedef __m256i vhalf;

INLINE vint splat_16_bytes(const void *p) { return _mm512_broadcast_i32x4(LOAD(__m128i, p)); }
INLINE vint choose_by_sign(vint signs, vint a, vint b) {
  return _mm512_mask_blend_epi8(_mm512_movepi8_mask(signs), b, a);
}
INLINE vint unpack_order(vint v) {
  const vi32 order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return _mm512_permutexvar_epi32((vint)order, v);
}
INLINE bool any_lane(vi32 mask) { return _mm512_movepi8_mask((vint)mask); }
INLINE vi32 load_q8(const q8 *p) { return (vi32)_mm512_cvtepu8_epi32(LOAD(__m128i, p)); }

#define HAS_MASKED_STORE
INLINE void store_first(void *p, vq8 v, size_t bytes) {
  _mm512_mask_storeu_epi8(p, (UINT64_C(1) << bytes) - 1, (vint)v);
}

#include "x86.h"

// Each pixel is broadcast, and a masked shuffle drops channel i's byte into its place in lane i.
INLINE voperand zip_narrow(const q8 *const *pixels, int count) {
  const vint picks = (vint)((vi32){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 0x01010101);
  vint lanes = (vint)load_q8(pixels[0]);
  UNROLL for (int i = 1; i < count; i++) {
    const uint64_t places = UINT64_C(0x1111111111111111) << i * sizeof(operand);
    lanes = _mm512_mask_shuffle_epi8(lanes, places, splat_16_bytes(pixels[i]), picks);
  }
  return (vi32)lanes;
}
