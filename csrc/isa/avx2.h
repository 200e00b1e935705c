#include <immintrin.h>
#include <stdint.h>

#define VEC_BYTES 32
#define WIDENS_BYTES 1
typedef uint8_t q8;
#include "types.h"

// 12 sums, 2 of weights, an input and a product fill the 16 registers.
enum { TILE_VECS = 2, TILE_ROWS = 6, NARROW_TILE_ROWS = 8, DEPTHWISE_VECS = 4 };

#define MM(name) _mm256_##name
typedef __m256i vint;
typedef __m128i vhalf;

INLINE vint splat_16_bytes(const void *p) { return _mm256_broadcastsi128_si256(LOAD(__m128i, p)); }
INLINE vint choose_by_sign(vint signs, vint a, vint b) { return _mm256_blendv_epi8(b, a, signs); }
INLINE vint unpack_order(vint v) {
  return _mm256_permutevar8x32_epi32(v, (vint)(vi32){0, 4, 1, 5, 2, 6, 3, 7});
}
INLINE bool any_lane(vi32 mask) { return _mm256_movemask_epi8((vint)mask); }
INLINE vi32 load_q8(const q8 *p) { return (vi32)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)p)); }

#include "x86.h"

INLINE voperand zip_narrow(const q8 *const *pixels, int count) {
  if (count == 1) return load_q8(pixels[0]);
  // Broadcasts cost only a load. Each half then holds 8 bytes of either pixel, and picks its 4 channels.
  const vint both = _mm256_blend_epi32(_mm256_set1_epi64x(LOAD(int64_t, pixels[0])),
                                       _mm256_set1_epi64x(LOAD(int64_t, pixels[1])), 0xcc);
  const vi32 picks = (vi32){0, 1, 2, 3, 4, 5, 6, 7} * 0x10001 + (int32_t)0x80088000;
  return (vi32)_mm256_shuffle_epi8(both, (vint)picks);
}
