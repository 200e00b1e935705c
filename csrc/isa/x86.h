// What AVX2 and AVX-512 spell alike. MM(name) is the intrinsic of the vector's width, and `vint` its
// integer type.
#pragma once

INLINE vf32 multiply_add(vf32 a, vf32 b, vf32 c) { return MM(fmadd_ps)(a, b, c); }
// These instructions give their second operand if either is NaN.
INLINE vf32 at_least(vf32 v, vf32 low) { return MM(max_ps)(low, v); }
INLINE vf32 at_most(vf32 v, vf32 high) { return MM(min_ps)(high, v); }
INLINE vf32 number_at_least(vf32 v, vf32 low) { return MM(max_ps)(v, low); }
INLINE vi32 int_max(vi32 a, vi32 b) { return (vi32)MM(max_epi32)((vint)a, (vint)b); }
INLINE vi32 int_min(vi32 a, vi32 b) { return (vi32)MM(min_epi32)((vint)a, (vint)b); }
INLINE vq8 byte_max(vq8 a, vq8 b) { return (vq8)MM(max_epu8)((vint)a, (vint)b); }
INLINE vq8 byte_min(vq8 a, vq8 b) { return (vq8)MM(min_epu8)((vint)a, (vint)b); }
INLINE vf32 square_root(vf32 v) { return MM(sqrt_ps)(v); }
INLINE vi32 round_to_int(vf32 v) { return (vi32)MM(cvtps_epi32)(v); }
INLINE vi16 widen_bytes(const q8 *p) { return (vi16)MM(cvtepu8_epi16)(LOAD(vhalf, p)); }
INLINE vi32 load_q16(const int16_t *p) { return (vi32)MM(cvtepi16_epi32)(LOAD(vhalf, p)); }
INLINE vf32 load_f16(const int16_t *p) { return MM(cvtph_ps)(LOAD(vhalf, p)); }
INLINE void store_f16(int16_t *p, vf32 v) { STORE(p, MM(cvtps_ph)(v, _MM_FROUND_TO_NEAREST_INT)); }

// Shuffles stay within 16 bytes, so this takes the first four lanes of each vector, then the next four.
// That is the order in which zip_pixels leaves channels.
#define ZIPS_BY_16_BYTES
INLINE vq8 narrow_by_16_bytes(vi32 a, vi32 b, vi32 c, vi32 d, int32_t zero) {
  const vint zeros = MM(set1_epi16)((int16_t)zero);
  const vint low = MM(adds_epi16)(MM(packs_epi32)((vint)a, (vint)b), zeros);
  const vint high = MM(adds_epi16)(MM(packs_epi32)((vint)c, (vint)d), zeros);
  return (vq8)MM(packus_epi16)(low, high);
}

INLINE vq8 narrow(vi32 a, vi32 b, vi32 c, vi32 d, int32_t zero) {
  return (vq8)unpack_order((vint)narrow_by_16_bytes(a, b, c, d, zero));
}

// A byte shuffle reads 16 entries by an index's low bits and gives 0 if bit 7 is set. Bits 4 to 6 then
// choose between eight such results.
INLINE vq8 look_up(vq8 v, const q8 *table) {
  vint found[8];
  UNROLL for (int i = 0; i < 8; i++) {
    found[i] = MM(shuffle_epi8)(splat_16_bytes(table + 16 * i), (vint)v) |
               MM(shuffle_epi8)(splat_16_bytes(table + 128 + 16 * i), (vint)(v ^ 0x80));
  }
  UNROLL for (int shift = 1, count = 4; count; shift++, count /= 2) {
    const vint bit = MM(slli_epi16)((vint)v, shift);
    UNROLL for (int i = 0; i < count; i++) found[i] = choose_by_sign(bit, found[i + count], found[i]);
  }
  return (vq8)found[0];
}

typedef vi32 voperand;

#if WIDENS_BYTES
typedef int16_t operand;
enum { DOT_GROUP = 2 };
INLINE vi32 dot(vi32 sums, voperand x, voperand w) {
  sums += (vi32)MM(madd_epi16)((vint)x, (vint)w);
  OPAQUE(sums);  // Or the compiler reorders the additions and spills.
  return sums;
}
INLINE voperand widen_weights(const int8_t *p) { return (vi32)MM(cvtepi8_epi16)(LOAD(vhalf, p)); }

#define MULTIPLIES_PAIRS
INLINE vi16 multiply_pairs(vi32 x, vi32 w) { return (vi16)MM(maddubs_epi16)((vint)x, (vint)w); }
INLINE vi32 add_pairs(vi16 v) { return (vi32)MM(madd_epi16)((vint)v, MM(set1_epi16)(1)); }
#else
typedef int8_t operand;
enum { DOT_GROUP = 4 };
INLINE vi32 dot(vi32 sums, voperand x, voperand w) {
  sums = (vi32)MM(dpbusd_epi32)((vint)sums, (vint)x, (vint)w);
  OPAQUE(sums);  // Or GCC copies each sum in and out.
  return sums;
}
#endif

INLINE voperand splat_group(const operand *p) { return splat_int(LOAD(int32_t, p)); }

#define UNPACK(bits, half, a, b) ((half) ? MM(unpackhi_epi##bits)(a, b) : MM(unpacklo_epi##bits)(a, b))

INLINE voperand zip_pixels(int v, const q8 *const *pixels, int count) {
  static const int32_t picks[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  vint p[4];
  UNROLL for (int i = 0; i < 4; i++) p[i] = LOAD(vint, pixels[i < count ? i : count - 1]);
  if (count == 1) return (vi32)MM(shuffle_epi8)(p[0], (vint)((vi32)splat_16_bytes(picks + 4 * v) | ~0xff));
  const vint top = UNPACK(8, v / 2, p[0], p[1]), bottom = UNPACK(8, v / 2, p[2], p[3]);
  return (vi32)(WIDENS_BYTES ? UNPACK(8, v % 2, top, (vint){0}) : UNPACK(16, v % 2, top, bottom));
}
