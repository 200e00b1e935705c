// Running sums. Each column is added up in order, as the reference does.
#include "../parameters/indexing.h"
#include "stored.h"

#define ADD_UP(sum_type, load, store)                                \
  do {                                                               \
    sum_type total = {0};                                            \
    for (int64_t i = 0, at = start; i < p.length; i++, at += step) { \
      const sum_type before = total;                                 \
      total += load;                                                 \
      const sum_type shown = p.exclusive ? before : total;           \
      store;                                                         \
    }                                                                \
  } while (0)
#define SCALARS(type) ADD_UP(type, LOAD(type, in + at), STORE(out + at, shown))
#define VECTORS(type) \
  ADD_UP(type, LOAD(type, in + at), store_up_to(out + at, (vq8)shown, p.line_bytes - column * VEC_BYTES))

KERNEL(cumsum) {
  const ann_scanning p = *(const ann_scanning *)task->parameters;
  const int64_t step = p.reverse ? -p.line_bytes : p.line_bytes;
  for (int64_t row = task->begin; row < task->end; row++) {
    const char *in = row_at(task, 1, row);
    char *out = row_at(task, 0, row);
    for (int64_t column = task->first_column; column < task->end_column; column++) {
      const int64_t start = column * VEC_BYTES + (p.reverse ? (p.length - 1) * p.line_bytes : 0);
      if (p.line_bytes == size_of(p.type)) {
        if (p.type == ANN_F32) SCALARS(float);
        if (p.type == ANN_I32) SCALARS(int32_t);
        if (p.type == ANN_I64) SCALARS(int64_t);
      } else {
        if (p.type == ANN_F32) VECTORS(vf32);
        if (p.type == ANN_I32) VECTORS(vi32);
        if (p.type == ANN_I64) VECTORS(vi64);
      }
    }
  }
}
