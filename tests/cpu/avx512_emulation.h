// Stands in for <immintrin.h>, so that the AVX-512 kernels can be tested on an AVX2 processor. SIMDe
// emulates their intrinsics, but for these few that its older releases lack.
#pragma once
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <string.h>

// The AVX2 intrinsic on each half of the operand.
#define BY_HALVES(name, result, result_half, operand, operand_half, ...) \
  static inline result emulated_##name(operand whole) {                  \
    operand_half in[2];                                                  \
    memcpy(in, &whole, sizeof in);                                       \
    const result_half out[2] = {_mm256_##name(in[0] __VA_ARGS__), _mm256_##name(in[1] __VA_ARGS__)}; \
    result joined;                                                       \
    memcpy(&joined, out, sizeof joined);                                 \
    return joined;                                                       \
  }

BY_HALVES(cvtepi16_epi32, __m512i, __m256i, __m256i, __m128i, )
BY_HALVES(cvtepu8_epi16, __m512i, __m256i, __m256i, __m128i, )
BY_HALVES(cvtph_ps, __m512, __m256, __m256i, __m128i, )
BY_HALVES(cvtps_epi32, __m512i, __m256i, __m512, __m256, )
BY_HALVES(cvtps_ph, __m256i, __m128i, __m512, __m256, , _MM_FROUND_TO_NEAREST_INT)

static inline void emulated_mask_storeu_epi8(void *p, uint64_t mask, __m512i v) {
  for (int i = 0; i < 64; i++)
    if (mask >> i & 1) memcpy((char *)p + i, (char *)&v + i, 1);
}

typedef __m512i emulated_bfloats;
typedef uint32_t emulated_words __attribute__((vector_size(64)));

static inline __m512i emulated_cvtne2ps_pbh(__m512 high, __m512 low) {
  const emulated_words both[2] = {(emulated_words)low, (emulated_words)high};
  uint16_t __attribute__((vector_size(64))) rounded = {0};
  for (int i = 0; i < 32; i++) rounded[i] = (both[i / 16][i % 16] + 0x7fff + (both[i / 16][i % 16] >> 16 & 1)) >> 16;
  return (__m512i)rounded;
}

static inline __m512 emulated_dpbf16_ps(__m512 sums, __m512i x, __m512i w) {
  sums += (__m512)((emulated_words)x & 0xffff0000) * (__m512)((emulated_words)w & 0xffff0000);
  return sums + (__m512)((emulated_words)x << 16) * (__m512)((emulated_words)w << 16);
}

#undef _mm512_dpbf16_ps
#define __m512bh emulated_bfloats
#define _mm512_cvtne2ps_pbh emulated_cvtne2ps_pbh
#define _mm512_dpbf16_ps emulated_dpbf16_ps
#undef _mm512_madd_epi16  // Its alias is declared with the wrong parameters.
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#undef _mm512_cvtepi16_epi32
#undef _mm512_cvtepu8_epi16
#undef _mm512_cvtepu8_epi32
#undef _mm512_cvtph_ps
#undef _mm512_cvtps_epi32
#undef _mm512_cvtps_ph
#undef _mm512_mask_storeu_epi8
#define _mm512_cvtepi16_epi32 emulated_cvtepi16_epi32
#define _mm512_cvtepu8_epi16 emulated_cvtepu8_epi16
#define _mm512_cvtepu8_epi32(v) emulated_cvtepi16_epi32(_mm256_cvtepu8_epi16(v))
#define _mm512_cvtph_ps emulated_cvtph_ps
#define _mm512_cvtps_epi32 emulated_cvtps_epi32
#define _mm512_cvtps_ph(v, rounding) emulated_cvtps_ph(v)
#define _mm512_mask_storeu_epi8 emulated_mask_storeu_epi8
