// Convolution as a matrix product over pointers to the input. Fully connected layers and matrix
// products are 1 x 1 convolutions.
//
// A run is one tap of the kernel or, for inputs with few channels, a whole row of taps. Such a run
// can hang over the left or right edge: staged rows have a margin of padding for that, and otherwise
// the run is copied.
#pragma once
#include "matmul.h"

typedef struct {
  const ann_task *task;
  const ann_convolution *p;
  int64_t image, taps_per_run, pixel_stride;  // The stride counts factors.
  const factor *padding;                      // A run of it.
  factor *staged, *edges;                     // Only one is needed, so they share memory.
  int64_t first_staged_row, margin;  // In pixels, before and after each staged row.
} gatherer;

INLINE const factor *input_row(const gatherer *g, int64_t y) {
  if (STAGES_INPUT)
    return g->staged + ((y - g->first_staged_row) * (g->p->x.size + g->margin) + g->margin) * g->p->depth;
  return row_at(g->task, 1, g->image * g->p->y.size + y);
}

INLINE void widen(factor *out, const element *in, int64_t count) {
  for (int64_t i = 0; i < count; i += VEC_BYTES / 2) STORE(out + i, load_spread(in + i));
}

INLINE void stage(const ann_convolution *p, factor *out, const char *in, int64_t count) {
  p->has_wide_input ? copy_bytes(out, in, count * sizeof(factor)) : widen(out, (const element *)in, count);
}

// Widens the input rows that output rows `top` to `bottom` read.
static void stage_rows(gatherer *g, int64_t top, int64_t bottom) {
  const ann_convolution *p = g->p;
  const int64_t span = (p->y.kernel - 1) * p->y.dilation + 1;
  const int64_t pitch = p->input_pixel_stride, size = p->has_wide_input ? sizeof(factor) : sizeof(element);
  g->first_staged_row = MAX(top * p->y.stride - p->y.before, 0);
  for (int64_t y = g->first_staged_row; y < MIN((bottom - 1) * p->y.stride - p->y.before + span, p->y.size);
       y++) {
    if ((y + p->y.before) % p->y.stride >= span) continue;
    const char *in = row_at(g->task, 1, g->image * p->y.size + y);
    factor *out = (factor *)input_row(g, y);
    if (pitch == p->depth * size) {
      stage(p, out, in, p->x.size * p->depth);
    } else {
      for (int64_t x = 0; x < p->x.size; x++) stage(p, out + x * p->depth, in + x * pitch, p->depth);
    }
    if (!g->margin) continue;
    copy_bytes(out - g->margin * p->depth, g->padding, g->margin * p->depth * sizeof(factor));
    copy_bytes(out + p->x.size * p->depth, g->padding, g->margin * p->depth * sizeof(factor));
  }
}

// A run that starts at input column `x` and is not wholly inside the row and its margins.
static const factor *edge_run(gatherer *g, const factor *row, int64_t x) {
  const int64_t depth = g->p->depth, left = MAX(x, 0), right = MIN(x + g->taps_per_run, g->p->x.size);
  if (left >= right) return g->padding;
  factor *run = g->edges;
  g->edges += g->taps_per_run * depth;
  copy_bytes(run, g->padding, g->taps_per_run * depth * sizeof(factor));
  copy_bytes(run + (left - x) * depth, row + left * depth, (right - left) * depth * sizeof(factor));
  return run;
}

// Appends `count` pixels of output row `y`, from column `first` on.
static void gather_pixels(gatherer *g, pixel_block *block, int64_t y, int64_t first, int64_t count) {
  const ann_convolution *p = g->p;
  const char *out = row_at(g->task, 0, g->image * p->y.outputs + y);
  fill_pointers(block->outputs + block->count, count, (uintptr_t)(out + first * p->output_pixel_stride),
                p->output_pixel_stride);

  const factor **list = block->inputs + block->count;
  const int64_t pixel_bytes = g->pixel_stride * sizeof(factor);
  const int64_t last_start = p->x.size + g->margin - g->taps_per_run;
  for (int64_t ky = 0; ky < p->y.kernel; ky++) {
    const int64_t input_y = y * p->y.stride - p->y.before + ky * p->y.dilation;
    const factor *row = input_y >= 0 && input_y < p->y.size ? input_row(g, input_y) : NULL;
    for (int64_t kx = 0; kx < p->x.kernel; kx += g->taps_per_run, list += block->capacity) {
      if (!row) {
        fill_pointers(list, count, (uintptr_t)g->padding, 0);
        continue;
      }
      const int64_t x = first * p->x.stride - p->x.before + kx * p->x.dilation;
      fill_pointers(list, count, (uintptr_t)row + x * pixel_bytes, p->x.stride * pixel_bytes);
      int64_t i = 0;
      for (; i < count && x + i * p->x.stride < -g->margin; i++)
        list[i] = edge_run(g, row, x + i * p->x.stride);
      for (int64_t j = count - 1; j >= i && x + j * p->x.stride > last_start; j--)
        list[j] = edge_run(g, row, x + j * p->x.stride);
    }
  }
  block->count += count;
}

// -excess * sum x for each pixel. `ones` has a 1 for each input in a run, and then zeros.
static void correct_for_excess(const pixel_block *block, const ann_packing *p, const factor *ones) {
#ifndef HAS_EXCESS
  (void)block, (void)p, (void)ones;
#else
  for (int64_t first = 0; first < block->count; first += LANES) {
    vsums totals[LANES] = {0};
    for (int64_t run = 0; run < p->runs; run++) {
      const factor *const *x = block->inputs + run * block->capacity + first;
      for (int64_t k = 0; k < p->run_depth; k += LANES * GROUP) {
        UNROLL for (int i = 0; i < LANES; i++) {
          totals[i] = accumulate(totals[i], LOAD(vfactor, x[i] + k), LOAD(vfactor, ones + k));
        }
      }
    }
    STORE(block->corrections + first, (sum)-p->excess * FOLD_EACH(SUM, totals));
  }
  for (int i = 0; i < NARROW_TILE_ROWS; i++)
    block->corrections[block->count + i] = block->corrections[block->count - 1];
#endif
}

static factor *carve_filled(char **scratch, int64_t count, int32_t value) {
  factor *run = carve(scratch, count * sizeof(factor));
  for (int64_t i = 0; i < count; i++) run[i] = (factor)value;
  memset(run + count, 0, VEC_BYTES);
  return run;
}

KERNEL(WEIGHTED(convolution)) {
  const ann_convolution *p = task->parameters;
  const ann_packing *packing = &p->packing;
  char *scratch = task->scratch;
  pixel_block block = carve_block(&scratch, p->block_pixels, packing->runs);
  gatherer g = {.task = task, .p = p, .taps_per_run = packing->run_depth / p->depth};
  g.pixel_stride = STAGES_INPUT ? p->depth : p->input_pixel_stride / (int64_t)sizeof(factor);
  factor *padding = p->is_padded ? carve_filled(&scratch, packing->run_depth, p->padding_value) : NULL;
  g.padding = padding;
  g.margin = STAGES_INPUT && padding ? g.taps_per_run - 1 : 0;
  const factor *ones = packing->excess ? carve_filled(&scratch, packing->run_depth, 1) : NULL;
  if (ones) block.corrections = carve(&scratch, block.capacity * sizeof(sum));
  g.staged = (factor *)scratch;
  const int64_t panel_bytes = packing->panel_vectors * LANES * (p->result.type == ANN_Q8 ? 1 : 4);

  for (int64_t row = task->begin, rows; row < task->end; row += rows) {
    g.image = row / p->y.outputs;
    int64_t y = row - g.image * p->y.outputs, x = 0;
    const int64_t left = MIN(task->end - row, p->y.outputs - y);
    rows = divide_up(left, divide_up(left, p->block_rows));
    if (QUANTIZED && p->has_image_zeros) {
      const int32_t zero = ((const ann_encoding *)row_at(task, 3, g.image))->zero;
      for (int64_t i = 0; i < packing->run_depth; i++) padding[i] = (factor)zero;
    }
    if (STAGES_INPUT) stage_rows(&g, y, y + rows);

    for (const int64_t bottom = y + rows; y < bottom;) {
      block.count = 0, g.edges = g.staged;
      while (y < bottom && block.count < p->block_pixels) {
        const int64_t count = MIN(p->x.outputs - x, p->block_pixels - block.count);
        gather_pixels(&g, &block, y, x, count);
        if ((x += count) == p->x.outputs) x = 0, y++;
      }
      repeat_last_pixel(&block, packing->runs);
      if (ones) correct_for_excess(&block, packing, ones);
      const char *packed = row_at(task, 2, g.image);
      for (int64_t index = task->first_column; index < task->end_column; index++)
        multiply_block_by(&block, packed, packing, index, panel_at(packed, packing, index + 1),
                          index * panel_bytes, &p->result);
    }
  }
}
