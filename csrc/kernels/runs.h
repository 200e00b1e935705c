// The loop that element-wise kernels share: over rows, and over the runs in each.
#pragma once
#include "encoding.h"

typedef struct {
  char *out;
  const char *in[3];
  int64_t begin, end;  // Elements.
} run;

// Declares `p`, the parameters, and runs what follows once for each run `r`.
#define EACH_RUN(r, inputs, output_size)                                                                   \
  const ann_elementwise p = *(const ann_elementwise *)task->parameters;                                    \
  run r = {.begin = task->first_column * ANN_COLUMN, .end = MIN(task->end_column * ANN_COLUMN, p.length)}; \
  for (int64_t row = task->begin; row < task->end; row++)                                                  \
    for (int64_t pixel = start_row(&r, inputs, task, row); pixel < p.pixels;                               \
         pixel++, next_pixel(&r, inputs, &p, output_size))

INLINE int64_t start_row(run *r, int inputs, const ann_task *task, int64_t row) {
  r->out = row_at(task, 0, row);
  UNROLL for (int i = 0; i < inputs; i++) r->in[i] = row_at(task, 1 + i, row);
  return 0;
}

INLINE void next_pixel(run *r, int inputs, const ann_elementwise *p, int64_t output_size) {
  r->out += p->length * output_size;
  UNROLL for (int i = 0; i < inputs; i++) r->in[i] += p->arguments[i].pixel_stride;
}

// Runs the statement for each block of a run, with `count` the constant BLOCK for all but the last.
#define EACH_BLOCK(r, ...)                                                         \
  do {                                                                             \
    int64_t i = r.begin;                                                           \
    for (const int64_t count = BLOCK; i + BLOCK <= r.end; i += BLOCK) __VA_ARGS__; \
    const int64_t count = r.end - i;                                               \
    if (count) __VA_ARGS__;                                                        \
  } while (0)

// A block of an argument's real values.
INLINE void load_argument(ann_type type, vf32 *values, const void *in, int64_t i,
                          const ann_argument *argument) {
  if (argument->repeats) {
    const vf32 value = splat(load_real(type, in, 0, argument->encoding)[0]);
    EACH_VECTOR(v) values[v] = value;
  } else {
    EACH_VECTOR(v) values[v] = load_real(type, in, i + v * LANES, argument->encoding);
  }
}
