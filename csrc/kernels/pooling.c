// Sums, means and extremes over windows of pixels. A reduction over any axis but the last is one window.
#include "stored.h"

typedef struct {
  int64_t begin, end;
} span;

INLINE span inside(const ann_window *w, int64_t output) {
  const int64_t first = output * w->stride - w->before;
  return (span){MAX(first, 0), MIN(first + w->kernel, w->size)};
}

// Long float sums are taken in pieces, to keep their error small.
enum { PIECE = 512 };
// From this width, summing bytes in 16 bits repays widening the sums.
enum { WIDE_WINDOW = 8 };

typedef struct {
  const char *const *rows;
  int64_t row_count, pixel_stride;
  span columns;
} window;

#define EACH_PIXEL(w, offset, ...)                                  \
  for (int64_t y = 0; y < w->row_count; y++)                        \
    for (int64_t x = w->columns.begin; x < w->columns.end; x++) {   \
      const char *in = w->rows[y] + x * w->pixel_stride + (offset); \
      __VA_ARGS__;                                                  \
    }

INLINE void pool_floats(ann_operation operation, int vecs, vf32 *results, const window *w, int64_t channel) {
  vf32 piece[BLOCK_VECS] = {0};
  int filled = 0;
  EACH_VECTOR(v)
    results[v] = splat(operation == ANN_ADD ? 0 : operation == ANN_MAXIMUM ? -INFINITY : INFINITY);
  EACH_PIXEL(w, 4 * channel, {
    UNROLL for (int v = 0; v < vecs; v++) {
      const vf32 value = LOAD(vf32, in + v * VEC_BYTES);
      if (operation == ANN_ADD) piece[v] += value;
      if (operation == ANN_MAXIMUM) results[v] = maximum(results[v], value);
      if (operation == ANN_MINIMUM) results[v] = minimum(results[v], value);
    }
    if (operation == ANN_ADD && ++filled % PIECE == 0)
      EACH_VECTOR(v) results[v] += piece[v], piece[v] = splat(0);
  })
  if (operation == ANN_ADD)
    EACH_VECTOR(v) results[v] += piece[v];
}

// In 16 bits, twice as many at a time, and in pieces that cannot overflow.
INLINE void sum_bytes(vi32 *totals, const window *w, int64_t channel) {
  enum { BYTE_PIECE = 128 };
  for (int64_t y = 0; y < w->row_count; y++)
    for (int64_t x = w->columns.begin; x < w->columns.end;) {
      vi16 low = {0}, high = {0};
      for (const int64_t end = MIN(x + BYTE_PIECE, w->columns.end); x < end; x++) {
        const q8 *in = (const q8 *)w->rows[y] + x * w->pixel_stride + channel;
        low += widen_bytes(in), high += widen_bytes(in + BLOCK / 2);
      }
      const vi16 piece[] = {low, high};
      EACH_VECTOR(v) totals[v] += load_integers(ANN_Q16, piece, v * LANES);
    }
}

INLINE void pool_integers(ann_type type, ann_operation operation, vf32 *results, const window *w,
                          int64_t channel, int32_t zero) {
  vi32 totals[BLOCK_VECS];
  const int32_t count = w->row_count * (w->columns.end - w->columns.begin);
  EACH_VECTOR(v)
    totals[v] = splat_int(operation == ANN_ADD ? 0 : operation == ANN_MAXIMUM ? INT16_MIN : INT16_MAX);
  if (type == ANN_Q8 && w->columns.end - w->columns.begin >= WIDE_WINDOW) {
    sum_bytes(totals, w, channel);
  } else {
    EACH_PIXEL(w, size_of(type) * channel, EACH_VECTOR(v) {
      totals[v] = (vi32)combined(ANN_I32, operation, (vq8)totals[v], (vq8)load_integers(type, in, v * LANES));
    })
  }
  EACH_VECTOR(v) results[v] = to_float(totals[v] - (operation == ANN_ADD ? count * zero : zero));
}

// The extreme of bytes needs no widening, as its input and output are stored alike.
INLINE vq8 pool_bytes(ann_operation operation, const window *w, int64_t channel, const ann_result *result) {
  vq8 best = splat_byte((int32_t)(operation == ANN_MAXIMUM ? result->low : result->high) + result->zero);
  EACH_PIXEL(w, channel, best = combined(ANN_Q8, operation, best, LOAD(vq8, in)))
  return clamped_bytes(best, *result);
}

INLINE void pool_as(ann_type type, ann_operation operation, ann_task *task) {
  const ann_pooling p = *(const ann_pooling *)task->parameters;
  const int64_t end = MIN(task->end_column * ANN_POOL_COLUMN, p.channels), area = p.y.kernel * p.x.kernel;
  const char **rows = (const char **)task->scratch;
  window w = {.rows = rows, .pixel_stride = p.channels * size_of(type)};

  for (int64_t row = task->begin; row < task->end; row++) {
    const int64_t image = row / p.y.outputs;
    const span down = inside(&p.y, row - image * p.y.outputs);
    w.row_count = MAX(down.end - down.begin, 0);
    for (int64_t y = 0; y < w.row_count; y++) rows[y] = row_at(task, 1, image * p.y.size + down.begin + y);

    char *out = row_at(task, 0, row);
    for (int64_t x = 0; x < p.x.outputs; x++, out += w.pixel_stride) {
      w.columns = inside(&p.x, x);
      w.columns.end = MAX(w.columns.end, w.columns.begin);
      const int64_t count = w.row_count * (w.columns.end - w.columns.begin);
      ann_result result = p.result;
      if (operation == ANN_ADD && p.averages) result.scale /= (float)(p.counts_padding ? area : count);
      // Padding that counts is zeros, which raise the floor of a maximum.
      if (operation == ANN_MAXIMUM && p.counts_padding && count < area)
        result.low = MIN(MAX(result.low, 0), result.high);

      for (int64_t c = task->first_column * ANN_POOL_COLUMN; c < end; c += BLOCK) {
        vf32 results[BLOCK_VECS];
        if (type == ANN_Q8 && operation != ANN_ADD) {
          store_up_to(out + c, pool_bytes(operation, &w, c, &result), end - c);
          continue;
        }
        if (type != ANN_F32) {
          pool_integers(type, operation, results, &w, c, p.input_zero);
        } else {
          end - c > BLOCK / 2 ? pool_floats(operation, BLOCK_VECS, results, &w, c)
                              : pool_floats(operation, BLOCK_VECS / 2, results, &w, c);
          if (operation == ANN_ADD)
            EACH_VECTOR(v) results[v] *= result.scale;
        }
        store_block(type, out, c, results, end - c, result);
      }
    }
  }
}

KERNEL(pool) {
  const ann_pooling *p = task->parameters;
  switch (p->operation) {
    case ANN_ADD: FOR_REAL_TYPE(p->result.type, pool_as, ANN_ADD, task); break;
    case ANN_MAXIMUM: FOR_REAL_TYPE(p->result.type, pool_as, ANN_MAXIMUM, task); break;
    default: FOR_REAL_TYPE(p->result.type, pool_as, ANN_MINIMUM, task);
  }
}
