// Multiplies a block of pixels by packed panels, a register tile at a time.
#pragma once
#ifdef SUMS_SEGMENTS
#include "sum_segments.h"
#else
#include "sum_runs.h"
#endif

INLINE void multiply_tile(int rows, int vecs, bool compact, const pixel_block *block, int64_t first,
                          panel *p) {
  vsums sums[NARROW_TILE_ROWS * VECTOR_PANEL_VECS];
  sum_tile(rows, vecs, compact, sums, block, first, p);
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
  const panel next = {panel_at(matrix, p, index), upcoming,      p->runs, padded_run(p),
                      panel_channels(p, index),   output_offset, *result};
  panel_functions[p->is_vector][divide_up(next.channels, LANES) - 1](block, &next);
}
