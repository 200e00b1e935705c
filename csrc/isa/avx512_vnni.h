// With the 8-bit dot product and, for fast_math on processors that have it, the bfloat16 one.
#define WIDENS_BYTES 0
#include "avx512.h"

#define MULTIPLIES_HALVES
#define HALF_GROUP 2
INLINE vi16 to_halves(vf32 first, vf32 second) { return (vi16)_mm512_cvtne2ps_pbh(second, first); }
INLINE vf32 dot_halves(vf32 sums, vi16 x, vi16 w) { return _mm512_dpbf16_ps(sums, (__m512bh)x, (__m512bh)w); }
