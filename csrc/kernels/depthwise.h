// Depthwise convolution. A lane holds one channel of GROUP input rows, so one multiplication covers
// that much of a kernel column, and each loaded column serves every neighbouring output that reads it.
//
// Channels go in units. A wide unit is a whole vector of bytes, which ZIPPED_VECS vectors of lanes
// hold; a narrow one is a single vector of lanes. Each has its packed weights:
//   bias[width], scales[width], weights[kernel row / GROUP][kernel column][width][GROUP]
#pragma once
#include "packing.h"
#include "tile.h"

#ifndef IS_ZIPPED_OUT_OF_ORDER
#define zipped_lane(channel) (channel)
#define store_zipped(sums, scales, out, count, result) \
  store_sums(1, ZIPPED_VECS, sums, scales, (char *[]){out}, 0, count, result)
#endif

enum { COLUMN_CHANNELS = ZIPPED_VECS * LANES, MAX_STRIP = 8, MAX_SIZE = 5 };

INLINE int strip_length(int vecs) { return vecs > 1 ? 4 : MAX_STRIP; }

INLINE int64_t channel_bytes(const ann_packing *p) {
  return 8 + round_up(p->runs, GROUP) * p->run_depth * sizeof(factor);
}

// Narrow units take a remainder that would leave a wide one partly idle, and bare sums, which no
// narrowing would put in order.
INLINE int64_t wide_channels(const ann_packing *p) {
  if (!HAS_NARROW_UNITS) return p->channels;
  return ZIPPED_VECS == 1 || p->has_bare_sums ? 0 : (p->channels + LANES - 1) & -COLUMN_CHANNELS;
}

KERNEL(WEIGHTED(pack_depthwise)) {
  const ann_packing *p = task->parameters;
  const int64_t first = task->first_column * COLUMN_CHANNELS, end = task->end_column * COLUMN_CHANNELS;
  memset((char *)row_at(task, 0, 0) + first * channel_bytes(p), 0, (end - first) * channel_bytes(p));
  for (int64_t c = first; c < MIN(end, p->channels); c++) {
    const int64_t width = c < wide_channels(p) ? COLUMN_CHANNELS : LANES;
    const int64_t lane = width > LANES ? zipped_lane(c % width) : c % width;
    char *unit = (char *)row_at(task, 0, 0) + (c - c % width) * channel_bytes(p);
    factor *weights = (factor *)(unit + 8 * width);
    const char *in = (const char *)row_at(task, 1, 0) + c * p->channel_stride;
    sum total = 0;
    for (int64_t ky = 0; ky < p->runs; ky++)
      for (int64_t kx = 0; kx < p->run_depth; kx++, in += p->depth_stride) {
        total += shifted_weight(p, in);
        weights[((ky / GROUP * p->run_depth + kx) * width + lane) * GROUP + ky % GROUP] =
            (factor)shifted_weight(p, in);
      }
    ((sum *)unit)[lane] = folded_bias(task, 0, c, total);
    if (QUANTIZED) ((float *)unit)[width + lane] = ((const float *)row_at(task, 3, 0))[c];
  }
}

// Outputs of one row, `dilation` apart so that they share input columns. Pixels are given by pointers,
// so edges need no code of their own. Each list goes on to the end of a whole strip.
typedef struct {
  const element **inputs;  // [kernel row][capacity], or for any kernel [tap][capacity]
  char **outputs;
  int64_t count, capacity;
  vfactor excess[2];  // For a whole group of rows, and for the last group.
} output_line;

// What a line function is compiled for. A `size` of 0 stands for any kernel, stride and dilation.
typedef struct {
  int size, stride, vecs;
  bool has_excess;
} form;

typedef struct {
  const element **inputs[MAX_SIZE];
  const vfactor *weights, *excess;
  int64_t channel, outputs_left;
} strip;

INLINE vsums bias_of(int vecs, int v, const vfactor *weights) {
  return LOAD(vsums, (const char *)weights + (v - 2 * vecs) * VEC_BYTES);
}

// Keeps GCC from loading weights long before their use, and spilling them.
#define FORGET(pointer) __asm__ volatile("" : "+r"(pointer))

// Adds vector `v` of column `j`, from kernel row `ky` on, to each output that reads it.
INLINE void add_column(form f, int ky, int j, int v, vsums *sums, const strip *s) {
  const element *pixels[GROUP];
  UNROLL for (int i = 0; i < MIN(GROUP, f.size - ky); i++) pixels[i] = s->inputs[ky + i][j] + s->channel;
  const vfactor column = load_unit(f.vecs, v, pixels, MIN(GROUP, f.size - ky));
  vsums surplus = {0};
  if (f.has_excess) surplus = accumulate(surplus, column, s->excess[ky + GROUP >= f.size]);
  UNROLL for (int kx = 0; kx < f.size; kx++) {
    if (j < kx || (j - kx) % f.stride || (j - kx) / f.stride >= strip_length(f.vecs)) continue;
    vsums *output = &sums[(j - kx) / f.stride * f.vecs + v];
    *output = accumulate(ky || kx ? *output : bias_of(f.vecs, v, s->weights), column,
                         s->weights[(ky / GROUP * f.size + kx) * f.vecs + v]);
    if (f.has_excess) *output -= surplus;
  }
}

INLINE void sum_any(int vecs, const ann_convolution *p, vsums *sums, const strip *s, int64_t capacity) {
  const vfactor *weights = s->weights;
  UNROLL for (int i = 0; i < strip_length(vecs) * vecs; i++) sums[i] = bias_of(vecs, i % vecs, weights);
  for (int64_t ky = 0; ky < p->y.kernel; ky += GROUP)
    for (int64_t kx = 0; kx < p->x.kernel; kx++, weights += vecs) {
      UNROLL for (int i = 0; i < strip_length(vecs); i++) {
        const element *pixels[GROUP];
        UNROLL for (int r = 0; r < GROUP; r++)
          pixels[r] = s->inputs[0][((ky + r) * p->x.kernel + kx) * capacity + i] + s->channel;
        UNROLL for (int v = 0; v < vecs; v++) {
          const vfactor column = load_unit(vecs, v, pixels, GROUP);
          sums[i * vecs + v] = accumulate(sums[i * vecs + v], column, weights[v]);
          if (QUANTIZED && !STAGES_INPUT && p->packing.excess)
            sums[i * vecs + v] -= accumulate((vsums){0}, column, s->excess[ky + GROUP >= p->y.kernel]);
        }
      }
    }
}

INLINE void convolve_unit(form f, const ann_convolution *p, const ann_result *result, strip s,
                          int64_t capacity, char *const *outputs, int64_t offset, int64_t count) {
  vsums sums[MAX_STRIP * ZIPPED_VECS];
  if (!f.size) sum_any(f.vecs, p, sums, &s, capacity);
  if (f.vecs == 1) {
    UNROLL for (int ky = 0; ky < f.size; ky += GROUP) {
      UNROLL for (int j = 0; j < (MAX_STRIP - 1) * f.stride + f.size; j++) add_column(f, ky, j, 0, sums, &s);
    }
    store_sums(MAX_STRIP, 1, sums, (const float *)s.weights - LANES, outputs, offset, count, result);
    return;
  }
  // A wide unit's sums would not all fit the registers, so each output is finished in turn.
  UNROLL for (int i = 0; i < strip_length(f.vecs); i++) {
    UNROLL for (int kx = 0; kx < f.size; kx++) {
      if (i && kx < f.size - f.stride) continue;  // The previous output has loaded this column.
      const int j = i * f.stride + kx;
      FORGET(s.weights);
      UNROLL for (int v = 0; v < f.vecs; v++) {
        UNROLL for (int ky = 0; ky < f.size; ky += GROUP) add_column(f, ky, j, v, sums, &s);
      }
    }
    FORGET(s.weights);
    const float *scales = (const float *)s.weights - f.vecs * LANES;
    store_zipped(sums + i * f.vecs, scales, outputs[i] + offset, count, result);
    if (i + 1 == s.outputs_left) return;
  }
}

INLINE void convolve_line(form f, const ann_task *task, const output_line *line, int64_t first, int64_t end) {
  const ann_convolution *p = task->parameters;
  const ann_result result = p->result;
  const int64_t width = f.vecs * LANES, bytes = channel_bytes(&p->packing);
  const int64_t size = result.type == ANN_Q8 ? 1 : 4;
  const char *packed = task->operands[2].base + 8 * width;
  strip s = {.excess = line->excess};
  for (int64_t x = 0; x < line->count; x += strip_length(f.vecs)) {
    UNROLL for (int ky = 0; ky < MAX(f.size, 1); ky++)
      s.inputs[ky] = line->inputs + ky * line->capacity + x * MAX(f.stride, 1);
    s.outputs_left = line->count - x;
    for (s.channel = first; s.channel < end; s.channel += width) {
      s.weights = (const vfactor *)(packed + s.channel * bytes);
      convolve_unit(f, p, &result, s, line->capacity, line->outputs + x, s.channel * size,
                    MIN(width, end - s.channel));
    }
  }
}

INLINE void convolve_line_as(form f, const ann_task *task, const output_line *line, int64_t first,
                             int64_t end) {
  if (QUANTIZED && !STAGES_INPUT && f.size && ((const ann_convolution *)task->parameters)->packing.excess)
    convolve_line((form){f.size, f.stride, f.vecs, true}, task, line, first, end);
  else
    convolve_line(f, task, line, first, end);
}

typedef void line_function(const ann_task *, const output_line *, int64_t first_channel, int64_t end_channel);

#define FORMS(X) X(0, 0) X(3, 1) X(3, 2) X(5, 1) X(5, 2)
#define LINE_FUNCTION(name, is_used, ...)                                                       \
  static void name(const ann_task *task, const output_line *line, int64_t first, int64_t end) { \
    if (is_used) convolve_line_as((form){__VA_ARGS__, false}, task, line, first, end);          \
  }
#define LINE_FUNCTIONS(size, stride)                                         \
  LINE_FUNCTION(narrow_##size##_##stride, HAS_NARROW_UNITS, size, stride, 1) \
  LINE_FUNCTION(wide_##size##_##stride, ZIPPED_VECS > 1, size, stride, ZIPPED_VECS)
#define LINE_ENTRY(size, stride) [size][stride] = {narrow_##size##_##stride, wide_##size##_##stride},
FORMS(LINE_FUNCTIONS)
static line_function *const line_functions[MAX_SIZE + 1][3][2] = {FORMS(LINE_ENTRY)};

// Lists `count` pixels of a row, `step` apart from column `x` on. Those outside it are `padding`.
INLINE void list_pixels(const element **list, int64_t count, const element *row, int64_t x, int64_t step,
                        const ann_convolution *p, const element *padding) {
  const int64_t bytes = p->input_pixel_stride;
  fill_pointers(list, count, row ? (uintptr_t)row + x * bytes : (uintptr_t)padding, row ? step * bytes : 0);
  for (int64_t i = 0; i < count && x + i * step < 0; i++) list[i] = padding;
  for (int64_t i = count - 1; i >= 0 && x + i * step >= p->x.size; i--) list[i] = padding;
}

// Fills the line with its `count` outputs of `row`, `spacing` apart from column `x` on.
INLINE void gather_line(const ann_task *task, output_line *line, int64_t row, int64_t x, int64_t spacing,
                        const element *padding, char *discarded) {
  const ann_convolution *p = task->parameters;
  const int64_t image = row / p->y.outputs, top = (row - image * p->y.outputs) * p->y.stride - p->y.before;
  const int64_t left = x * p->x.stride - p->x.before, whole = round_up(line->count, MAX_STRIP);
  const int64_t count = p->is_generic ? whole : (whole - 1) * p->x.stride + p->x.kernel;
  const element **list = line->inputs;
  for (int64_t ky = 0; ky < (p->is_generic ? round_up(p->y.kernel, GROUP) : p->y.kernel); ky++) {
    const int64_t y = top + ky * p->y.dilation;
    const bool is_inside = ky < p->y.kernel && y >= 0 && y < p->y.size;
    const element *in = is_inside ? row_at(task, 1, image * p->y.size + y) : NULL;
    for (int64_t kx = 0; kx < (p->is_generic ? p->x.kernel : 1); kx++, list += line->capacity)
      list_pixels(list, count, in, left + kx * p->x.dilation, p->is_generic ? p->x.stride : spacing, p,
                  padding);
  }
  fill_pointers(line->outputs, line->count, (uintptr_t)row_at(task, 0, row) + x * p->output_pixel_stride,
                spacing * p->output_pixel_stride);
  fill_pointers(line->outputs + line->count, MAX_STRIP, (uintptr_t)discarded, 0);
}

// A vector whose lanes each hold `count` copies of `value`, and then zeros.
static vfactor fill_lanes(int32_t value, int64_t count) {
  factor lanes[LANES * GROUP];
  for (int i = 0; i < LANES * GROUP; i++) lanes[i] = (factor)(i % GROUP < count ? value : 0);
  return LOAD(vfactor, lanes);
}

KERNEL(WEIGHTED(depthwise)) {
  const ann_convolution *p = task->parameters;
  const int64_t first = task->first_column * COLUMN_CHANNELS;
  const int64_t end = MIN(task->end_column * COLUMN_CHANNELS, p->depth);
  const int64_t wide_end = MAX(first, MIN(wide_channels(&p->packing), end));
  const int64_t width = p->x.outputs, spacing = p->is_generic ? 1 : p->x.dilation;
  line_function *const *convolve =
      p->is_generic ? line_functions[0][0] : line_functions[p->x.kernel][p->x.stride];

  char *scratch = task->scratch;
  char *discarded = carve(&scratch, p->depth * sizeof(sum));
  element *padding = carve(&scratch, p->input_pixel_stride);
  memset(padding, p->padding_value, p->input_pixel_stride);
  output_line line = {.capacity = p->is_generic ? p->block_pixels : 2 * p->block_pixels + MAX_STRIP};
  line.outputs = carve(&scratch, (p->block_pixels + MAX_STRIP) * sizeof(char *));
  line.inputs = (const element **)scratch;
  if (p->packing.excess) {
    line.excess[0] = fill_lanes(p->packing.excess, GROUP);
    line.excess[1] = fill_lanes(p->packing.excess, (p->y.kernel - 1) % GROUP + 1);
  }
  for (int64_t row = task->begin; row < task->end; row++)
    for (int64_t phase = 0; phase < MIN(spacing, width); phase++)
      for (int64_t x = phase; x < width; x += p->block_pixels * spacing) {
        line.count = MIN(divide_up(width - x, spacing), p->block_pixels);
        gather_line(task, &line, row, x, spacing, padding, discarded);
        if (first < wide_end) convolve[true](task, &line, first, wide_end);
        if (wide_end < end) convolve[false](task, &line, wide_end, end);
      }
}
