// Depthwise convolution. A lane holds one channel of GROUP input rows, so one multiplication covers
// that much of a kernel column, and each loaded column serves every neighbouring output that reads it.
//
// Weights are packed for each unit of UNIT channels:
//   bias[UNIT], scales[UNIT], weights[kernel row / GROUP][kernel column][UNIT][GROUP]
#pragma once
#include "packing.h"

enum { UNIT = UNIT_VECS * LANES, STRIP = UNIT_VECS > 1 ? 4 : 8 };

INLINE int64_t unit_bytes(const ann_packing *p) {
  return UNIT * (8 + round_up(p->runs, GROUP) * p->run_depth * sizeof(factor));
}

KERNEL(WEIGHTED(pack_depthwise)) {
  const ann_packing *p = task->parameters;
  for (int64_t unit = task->first_column; unit < task->end_column; unit++) {
    char *out = (char *)row_at(task, 0, 0) + unit * unit_bytes(p);
    factor *weights = (factor *)(out + 8 * UNIT);
    memset(out, 0, unit_bytes(p));
    for (int64_t lane = 0, c = unit * UNIT; lane < UNIT && c < p->channels; lane++, c++) {
      const char *in = (const char *)row_at(task, 1, 0) + c * p->channel_stride;
      sum total = 0;
      for (int64_t ky = 0; ky < p->runs; ky++)
        for (int64_t kx = 0; kx < p->run_depth; kx++, in += p->depth_stride) {
          total += shifted_weight(p, in);
          weights[((ky / GROUP * p->run_depth + kx) * UNIT + lane) * GROUP + ky % GROUP] =
              (factor)shifted_weight(p, in);
        }
      ((sum *)out)[lane] = folded_bias(task, 0, c, total);
      if (QUANTIZED) ((float *)out)[UNIT + lane] = ((const float *)row_at(task, 3, 0))[c];
    }
  }
}

// Up to STRIP outputs of one row, `dilation` apart, so that they share input columns.
typedef struct {
  const element *const *rows;
  int64_t x, step, width, channels;  // Column j of the strip is input column x + j * step.
  char *outputs[STRIP];
  vfactor padding;
  vfactor excess[2];  // For a whole group of rows, and for the last group.
} strip;

INLINE void multiply_column(int count, vsums *sums, const vfactor *column, const char *weights) {
  UNROLL for (int v = 0; v < count; v++) {
    sums[v] = accumulate(sums[v], column[v], LOAD(vfactor, weights + v * sizeof(vfactor)));
  }
}

INLINE void fetch_column(vfactor *column, const strip *s, bool inside, const element *const *rows, int count,
                         int64_t offset) {
  if (__builtin_expect(inside, true)) {
    load_unit(column, rows, count, offset);
  } else {
    UNROLL for (int v = 0; v < UNIT_VECS; v++) column[v] = s->padding;
  }
}

// Kernels of `size` x `size`, where each input column is loaded once.
INLINE void sum_unrolled(int size, int stride, bool has_excess, vsums *sums, const strip *s, uint32_t inside,
                         int64_t channel, const char *weights) {
  UNROLL for (int ky = 0; ky < size; ky += GROUP, weights += size * UNIT_VECS * sizeof(vfactor)) {
    const element *rows[GROUP];
    UNROLL for (int i = 0; i < MIN(GROUP, size - ky); i++) rows[i] = s->rows[ky + i];
    int64_t offset = s->x * s->channels + channel;
    UNROLL for (int j = 0; j < (STRIP - 1) * stride + size; j++) {
      vfactor column[UNIT_VECS];
      fetch_column(column, s, inside >> j & 1, rows, MIN(GROUP, size - ky), offset);
      offset += s->step * s->channels;
      __asm__("" : "+r"(offset));  // One running offset, not a spilled table of them.
      vsums surplus[UNIT_VECS] = {0};
      if (has_excess) {
        UNROLL for (int v = 0; v < UNIT_VECS; v++) {
          surplus[v] = accumulate(surplus[v], column[v], s->excess[ky + GROUP >= size]);
        }
      }
      UNROLL for (int kx = 0; kx < size; kx++) {
        if (j < kx || (j - kx) % stride || (j - kx) / stride >= STRIP) continue;
        vsums *output = &sums[(j - kx) / stride * UNIT_VECS];
        multiply_column(UNIT_VECS, output, column, weights + kx * UNIT_VECS * sizeof(vfactor));
        UNROLL for (int v = 0; v < UNIT_VECS * has_excess; v++) output[v] -= surplus[v];
      }
    }
  }
}

INLINE void sum_any(const ann_convolution *p, vsums *sums, const strip *s, int64_t channel,
                    const char *weights) {
  for (int64_t ky = 0; ky < p->y.kernel; ky += GROUP)
    for (int64_t kx = 0; kx < p->x.kernel; kx++, weights += UNIT_VECS * sizeof(vfactor)) {
      UNROLL for (int i = 0; i < STRIP; i++) {
        const int64_t x = s->x + i * p->x.stride + kx * p->x.dilation;
        vfactor column[UNIT_VECS];
        fetch_column(column, s, (uint64_t)x < (uint64_t)s->width, s->rows + ky, GROUP,
                     x * s->channels + channel);
        multiply_column(UNIT_VECS, &sums[i * UNIT_VECS], column, weights);
        if (!QUANTIZED || STAGES_INPUT || !p->packing.excess) continue;
        UNROLL for (int v = 0; v < UNIT_VECS; v++) {
          sums[i * UNIT_VECS + v] -= accumulate((vsums){0}, column[v], s->excess[ky + GROUP >= p->y.kernel]);
        }
      }
    }
}

// A `size` of 0 stands for any kernel, stride and dilation.
INLINE void convolve_strip(int size, int stride, bool has_excess, bool at_edge, const ann_task *task,
                           const strip *s) {
  const ann_convolution *p = task->parameters;
  const ann_result result = p->result;
  uint32_t inside = at_edge ? 0 : UINT32_MAX;
  for (int j = 0; at_edge && j < (STRIP - 1) * stride + size; j++)
    inside |= (uint32_t)((uint64_t)(s->x + j * s->step) < (uint64_t)s->width) << j;

  const int64_t bytes = unit_bytes(&p->packing), end = MIN(task->end_column * UNIT, s->channels);
  const int64_t output_size = result.type == ANN_Q8 ? 1 : 4;
  const char *unit = task->operands[2].base + task->first_column * bytes;
  for (int64_t channel = task->first_column * UNIT; channel < end; channel += UNIT, unit += bytes) {
    vsums sums[STRIP * UNIT_VECS];
    UNROLL for (int i = 0; i < STRIP * UNIT_VECS; i++) sums[i] = LOAD(vsums, unit + i % UNIT_VECS * VEC_BYTES);
    size ? sum_unrolled(size, stride, has_excess, sums, s, inside, channel, unit + 8 * UNIT)
         : sum_any(p, sums, s, channel, unit + 8 * UNIT);
    store_sums(STRIP, UNIT_VECS, sums, (const float *)unit + UNIT, s->outputs, channel * output_size,
               MIN(UNIT, end - channel), &result);
  }
}

typedef void strip_function(const ann_task *, const strip *);

#define STRIP_FUNCTION(size, stride)                                                                  \
  static void strip_##size##_##stride(const ann_task *task, const strip *s) {                         \
    const bool has_excess = ((const ann_convolution *)task->parameters)->packing.excess;              \
    if (QUANTIZED && !STAGES_INPUT && size && has_excess)                                             \
      convolve_strip(size, stride, true, true, task, s);                                              \
    else if (size == 3 && s->x >= 0 && s->x + ((STRIP - 1) * stride + size - 1) * s->step < s->width) \
      convolve_strip(size, stride, false, false, task, s);                                            \
    else                                                                                              \
      convolve_strip(size, stride, false, true, task, s);                                             \
  }
STRIP_FUNCTION(0, 0)
STRIP_FUNCTION(3, 1)
STRIP_FUNCTION(3, 2)
STRIP_FUNCTION(5, 1)
STRIP_FUNCTION(5, 2)

// A vector whose lanes each hold `count` copies of `value`, and then zeros.
static vfactor fill_lanes(int32_t value, int64_t count) {
  factor lanes[LANES * GROUP];
  for (int i = 0; i < LANES * GROUP; i++) lanes[i] = (factor)(i % GROUP < count ? value : 0);
  return LOAD(vfactor, lanes);
}

KERNEL(WEIGHTED(depthwise)) {
  const ann_convolution *p = task->parameters;
  const int64_t width = p->x.outputs, spacing = p->is_generic ? 1 : p->x.dilation;
  strip_function *const convolve = p->is_generic      ? strip_0_0
                                   : p->x.kernel == 3 ? (p->x.stride == 1 ? strip_3_1 : strip_3_2)
                                                      : (p->x.stride == 1 ? strip_5_1 : strip_5_2);
  char *scratch = task->scratch;
  const element **rows = carve(&scratch, round_up(p->y.kernel, GROUP) * sizeof *rows);
  char *discarded = carve(&scratch, p->depth * sizeof(sum));
  element *padding_row = NULL;
  strip s = {.rows = rows, .step = spacing, .width = p->x.size, .channels = p->depth};
  s.padding = fill_lanes(p->padding_value, GROUP);
  s.excess[0] = fill_lanes(p->packing.excess, GROUP);
  s.excess[1] = fill_lanes(p->packing.excess, (p->y.kernel - 1) % GROUP + 1);

  for (int64_t row = task->begin; row < task->end; row++) {
    const int64_t image = row / p->y.outputs, top = (row - image * p->y.outputs) * p->y.stride - p->y.before;
    for (int64_t ky = 0; ky < round_up(p->y.kernel, GROUP); ky++) {
      const int64_t y = top + MIN(ky, p->y.kernel - 1) * p->y.dilation;
      const bool inside = y >= 0 && y < p->y.size;
      if (!inside && !padding_row)
        padding_row = memset(scratch, p->padding_value, p->x.size * p->input_pixel_stride);
      rows[ky] = inside ? row_at(task, 1, image * p->y.size + y) : padding_row;
    }
    char *out = row_at(task, 0, row);
    for (int64_t phase = 0; phase < MIN(spacing, width); phase++)
      for (int64_t x = phase; x < width; x += STRIP * spacing) {
        s.x = x * p->x.stride - p->x.before;
        UNROLL for (int i = 0; i < STRIP; i++) {
          s.outputs[i] =
              x + i * spacing < width ? out + (x + i * spacing) * p->output_pixel_stride : discarded;
        }
        convolve(task, &s);
      }
  }
}
