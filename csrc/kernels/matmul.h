// Multiplies a block of pixels by packed panels, a register tile at a time.
#pragma once
#include "packing.h"

// Pixels are given by pointers, so that strides, padding and a chain's ring of rows cost no copy.
// Each list repeats its last entry SPARE_PIXELS times, so that whole tiles and vectors can read past it.
enum { SPARE_PIXELS = MAX((int)NARROW_TILE_ROWS, (int)LANES) };

typedef struct {
  const factor **inputs;  // [run][capacity]
  char **outputs;
  sum *corrections;  // Added to each of a pixel's channels, or NULL.
  int64_t count, capacity;
} pixel_block;

typedef struct {
  const char *start, *upcoming;  // This panel, and the one to fetch meanwhile.
  int64_t runs, depth, channels, output_offset;
  ann_result result;
} panel;

__attribute__((unused)) static const ann_result BARE_SUMS = {QUANTIZED ? ANN_I32 : ANN_F32, 1,
                                                             -__builtin_inff(), __builtin_inff(), 0};

// Large weights come from memory. Each tile fetches a share of the next panel as it goes through this
// one, since a burst of requests would stall like the misses that it is meant to prevent.
enum { FETCHING_TILES = 8 };

INLINE int64_t fetched_bytes(int vecs, int64_t depth) {
  return depth * (vecs * LANES * sizeof(factor) / FETCHING_TILES);
}
INLINE void fetch_ahead(const char *upcoming, int vecs, int64_t k) {
  __builtin_prefetch(upcoming + fetched_bytes(vecs, k), 0, 2);
}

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

// Sums start from the bias, unless they are narrower than it.
#ifdef widen_sums
#define FIRST_SUMS(bias) ((vsums){0})
#define LAST_SUMS(sums, bias) (widen_sums(sums) + (bias))
#else
#define FIRST_SUMS(bias) (bias)
#define LAST_SUMS(sums, bias) (sums)
#endif

INLINE void multiply_tile(int rows, int vecs, bool compact, const pixel_block *block, int64_t first,
                          panel *p) {
  vsums sums[NARROW_TILE_ROWS * VECTOR_PANEL_VECS];
  UNROLL for (int i = 0; i < rows * vecs; i++)
    sums[i] = FIRST_SUMS(LOAD(vsums, p->start + i % vecs * VEC_BYTES));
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
  UNROLL for (int i = 0; i < rows * vecs; i++)
    sums[i] = LAST_SUMS(sums[i], LOAD(vsums, p->start + i % vecs * VEC_BYTES));
  const float *scales = (const float *)p->start + vecs * LANES;
  store_sums(rows, vecs, sums, scales, block->outputs + first, p->output_offset, p->channels, &p->result);
}

// The last pixels take a whole tile, half of one, or a single row, whichever wastes least.
INLINE void multiply_panel(int vecs, bool compact, pixel_block block, panel p) {
  const int rows = compact ? 1 : 2 * vecs <= TILE_VECS ? NARROW_TILE_ROWS : TILE_ROWS;
  int64_t first = 0;
  for (; block.count - first > rows / 2 + !compact; first += rows)
    multiply_tile(rows, vecs, compact, &block, first, &p);
  if (compact) return;
  if (block.count - first > 1) multiply_tile(rows / 2, vecs, false, &block, first, &p), first += rows / 2;
  if (block.count - first > 0) multiply_tile(1, vecs, false, &block, first, &p);
}

typedef void panel_function(const pixel_block *, const panel *);

#define PANEL_FUNCTIONS(vecs)                                                 \
  static void matrix_panel_##vecs(const pixel_block *block, const panel *p) { \
    if (vecs <= TILE_VECS) multiply_panel(vecs, false, *block, *p);           \
  }                                                                           \
  static void vector_panel_##vecs(const pixel_block *block, const panel *p) { \
    multiply_panel(vecs, true, *block, *p);                                   \
  }
PANEL_FUNCTIONS(1)
PANEL_FUNCTIONS(2)
PANEL_FUNCTIONS(3)
PANEL_FUNCTIONS(4)

static panel_function *const panel_functions[2][VECTOR_PANEL_VECS] = {
    {matrix_panel_1, matrix_panel_2, matrix_panel_3, matrix_panel_4},
    {vector_panel_1, vector_panel_2, vector_panel_3, vector_panel_4},
};

static pixel_block carve_block(char **scratch, int64_t pixels, int64_t runs) {
  pixel_block block = {.capacity = pixels + SPARE_PIXELS};
  block.inputs = carve(scratch, runs * block.capacity * sizeof(void *));
  block.outputs = carve(scratch, block.capacity * sizeof(void *));
  return block;
}

INLINE void repeat_last(void *list, int64_t count) {
  uintptr_t *end = (uintptr_t *)list + count;
  const uintptr_t last = end[-1];
  UNROLL for (int i = 0; i < SPARE_PIXELS; i++) end[i] = last;
}

static void repeat_last_pixel(pixel_block *block, int64_t runs) {
  repeat_last(block->outputs, block->count);
  for (int64_t run = 0; run < runs; run++) repeat_last(block->inputs + run * block->capacity, block->count);
}

// Multiplies by one panel of `matrix`, writing each pixel's results from byte `output_offset` on.
static void multiply_block_by(const pixel_block *block, const char *matrix, const ann_packing *p,
                              int64_t index, const char *upcoming, int64_t output_offset,
                              const ann_result *result) {
  const panel next = {matrix + panel_offset(p, index), upcoming,      p->runs, padded_run(p),
                      panel_channels(p, index),        output_offset, *result};
  panel_functions[p->is_vector][divide_up(next.channels, LANES) - 1](block, &next);
}
