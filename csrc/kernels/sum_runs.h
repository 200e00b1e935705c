// A tile's sums, from panels in the layout of panels.h.
#pragma once
#include "tile.h"

#ifdef MULTIPLIES_BLOCKS

typedef vi32 block_row[2 * VECTOR_PANEL_VECS];

// Multiplies BLOCK_DEPTH inputs from `k` on, or twice as many.
INLINE void multiply_blocks(int rows, int vecs, int halves, block_row *blocks, const factor *const *row,
                            int64_t k, const char **w) {
  vfactor two_rows[NARROW_TILE_ROWS / 2][2];
  UNROLL for (int r = 0; r < rows; r += 2) {
    const vi32 upper = LOAD(vi32, row[r] + k), lower = LOAD(vi32, row[MIN(r + 1, rows - 1)] + k);
    UNROLL for (int half = 0; half < halves; half++)
      two_rows[r / 2][half] = (vfactor)join_halves(upper, lower, half);
  }
  UNROLL for (int i = 0; i < halves * 2 * vecs; i++, *w += VEC_BYTES) {
    UNROLL for (int r = 0; r < rows; r += 2) {
      vi32 *block = &blocks[r / 2][i % (2 * vecs)];
      *block = multiply_block(*block, two_rows[r / 2][i / (2 * vecs)], LOAD(vfactor, *w));
    }
  }
}

INLINE const char *multiply_run(int rows, int vecs, bool compact, vsums *sums, const factor *const *x,
                                const char *w, int64_t depth, const char *upcoming) {
  (void)compact;
  block_row blocks[NARROW_TILE_ROWS / 2];
  const factor *row[NARROW_TILE_ROWS];
  UNROLL for (int r = 0; r < rows; r++) row[r] = x[r];
  UNROLL for (int r = 0; r < rows; r += 2) {
    const vsums *upper = &sums[r * vecs], *lower = &sums[MIN(r + 1, rows - 1) * vecs];
    UNROLL for (int n = 0; n < 2 * vecs; n++)
      blocks[r / 2][n] = join_halves(upper[n / 2], lower[n / 2], n % 2);
  }
  int64_t k = 0;
  for (const int64_t whole = depth & -(2 * BLOCK_DEPTH); k < whole; k += 2 * BLOCK_DEPTH) {
    fetch_ahead(upcoming, vecs, k);
    multiply_blocks(rows, vecs, 2, blocks, row, k, &w);
  }
  if (k < depth) multiply_blocks(rows, vecs, 1, blocks, row, k, &w);
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int v = 0; v < vecs; v++) {
      sums[r * vecs + v] = join_halves(blocks[r / 2][2 * v], blocks[r / 2][2 * v + 1], r % 2);
    }
  }
  return w;
}

#elif defined(SUMS_IN_HALVES)

// A vector of float16 sums covers two of float32. Even and odd inputs have sums of their own, which
// keeps the pipes busy and the rounding errors smaller.
typedef vhalves half_row[VECTOR_PANEL_VECS / 2][2];

INLINE void multiply_halves(int rows, int vecs, int count, half_row *partial, const factor *const *row,
                            int64_t k, const char **w) {
  vhalves inputs[NARROW_TILE_ROWS];
  UNROLL for (int r = 0; r < rows; r++) inputs[r] = LOAD(vhalves, row[r] + k);
  UNROLL for (int lane = 0; lane < count; lane++, *w += vecs * VEC_BYTES / 2) {
    UNROLL for (int v = 0; 2 * v < vecs; v++) {
      const vhalves weights = LOAD(vhalves, *w + v * VEC_BYTES);
      UNROLL for (int r = 0; r < rows; r++)
        partial[r][v][lane % 2] = multiply_add_half_lane(partial[r][v][lane % 2], inputs[r], weights, lane);
    }
  }
}

INLINE const char *multiply_run(int rows, int vecs, bool compact, vsums *sums, const factor *const *x,
                                const char *w, int64_t depth, const char *upcoming) {
  (void)compact;
  half_row partial[NARROW_TILE_ROWS];
  const factor *row[NARROW_TILE_ROWS];
  UNROLL for (int r = 0; r < rows; r++) {
    row[r] = x[r];
    UNROLL for (int i = 0; i < VECTOR_PANEL_VECS; i++) partial[r][i / 2][i % 2] = (vhalves){0};
  }
  int64_t k = 0;
  for (const int64_t whole = depth & -(2 * LANES); k < whole; k += 2 * LANES) {
    fetch_ahead(upcoming, vecs, k);
    multiply_halves(rows, vecs, 2 * LANES, partial, row, k, &w);
  }
  for (; k < depth; k++) multiply_halves(rows, vecs, 1, partial, row, k, &w);
  UNROLL for (int i = 0; i < rows * vecs; i++) {
    const vhalves *pair = partial[i / vecs][i % vecs / 2];
    sums[i] += widen_halves(pair[0], i % vecs % 2) + widen_halves(pair[1], i % vecs % 2);
  }
  return w;
}

#else

INLINE vfactor next_weights(bool compact, const char **w) {
  const vfactor weights = compact ? load_compact(*w) : LOAD(vfactor, *w);
  *w += LANES * GROUP * weight_bytes(compact);
  return weights;
}

// Adds `depth` products to each of a tile's sums, and returns the weights that follow.
INLINE const char *multiply_run(int rows, int vecs, bool compact, vsums *sums, const factor *const *x,
                                const char *w, int64_t depth, const char *upcoming) {
  const factor *row[NARROW_TILE_ROWS];
  UNROLL for (int r = 0; r < rows; r++) row[r] = x[r];
  int64_t k = 0;
#ifdef MULTIPLIES_BY_LANE
  // Weights are loaded a group ahead of their use, or in-order cores would wait for each.
  const char *ahead = w;
  vfactor loaded[VECTOR_PANEL_VECS];
  UNROLL for (int v = 0; v < vecs; v++) loaded[v] = next_weights(compact, &ahead);
  for (const int64_t whole = depth & -(LANES * GROUP); k < whole; k += LANES * GROUP) {
    vfactor groups[NARROW_TILE_ROWS];
    UNROLL for (int r = 0; r < rows; r++) groups[r] = LOAD(vfactor, row[r] + k);
    fetch_ahead(upcoming, vecs, k);
    UNROLL for (int i = 0; i < LANES * vecs; i++) {
      UNROLL for (int r = 0; r < rows; r++) {
        vsums *s = &sums[r * vecs + i % vecs];
        *s = accumulate_lane(*s, groups[r], loaded[i % vecs], i / vecs);
      }
      loaded[i % vecs] = next_weights(compact, &ahead);
    }
  }
  w += k * vecs * LANES * weight_bytes(compact);
#endif
  for (; k < depth; k += GROUP) {
    __asm__("" : "+r"(k));  // One index for every address: a counter more costs 6% on Zen 3.
    if (!compact) fetch_ahead(upcoming, vecs, k);
    vfactor weights[VECTOR_PANEL_VECS];
    UNROLL for (int v = 0; v < vecs; v++) weights[v] = next_weights(compact, &w);
    UNROLL for (int r = 0; r < rows; r++) {
      const vfactor group = broadcast(row[r] + k);
      UNROLL for (int v = 0; v < vecs; v++)
        sums[r * vecs + v] = accumulate(sums[r * vecs + v], group, weights[v]);
    }
  }
  return w;
}

#endif

INLINE void sum_tile(int rows, int vecs, bool compact, vsums *sums, const pixel_block *block, int64_t first,
                     panel *p) {
  UNROLL for (int i = 0; i < rows * vecs; i++) sums[i] = LOAD(vsums, p->start + i % vecs * VEC_BYTES);
  if (QUANTIZED && (compact || !STAGES_INPUT) && block->corrections) {
    UNROLL for (int i = 0; i < rows * vecs; i++) sums[i] += block->corrections[first + i / vecs];
  }
  const char *w = p->start + 2 * vecs * VEC_BYTES;
  const factor *const *x = block->inputs + first;
  if (p->runs < 1 || p->depth < 1) __builtin_unreachable();
  for (int64_t run = 0; run < p->runs; run++, x += block->capacity) {
    w = multiply_run(rows, vecs, compact, sums, x, w, p->depth, p->upcoming);
    if (first < FETCHING_TILES * rows) p->upcoming += fetched_bytes(vecs, p->depth);
  }
}
