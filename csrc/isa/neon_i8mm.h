// Armv8.6's 8-bit matrix multiply, as in Neoverse V1 and N2.
#include "neon_dot.h"

// smmla multiplies 2 rows by 2 channels, 8 deep, so a tile's sums are held as 2 x 2 blocks.
#define MULTIPLIES_BLOCKS
enum { BLOCK_DEPTH = 8 };

INLINE vi32 multiply_block(vi32 sums, voperand rows, voperand channels) {
  __asm__ volatile("smmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(rows), "w"(channels));
  return sums;
}

// The first (0) or second (1) half of `a`, and then of `b`.
INLINE vi32 join_halves(vi32 a, vi32 b, int half) {
  return (vi32)(half ? vzip2q_s64((int64x2_t)a, (int64x2_t)b) : vzip1q_s64((int64x2_t)a, (int64x2_t)b));
}
