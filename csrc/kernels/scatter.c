// Merging slices into a tensor, in order, so that those with the same place give the reference's result.
#include "../parameters/indexing.h"
#include "indexing.h"
#include "stored.h"

INLINE vq8 merged(ann_type type, ann_operation operation, vq8 old, vq8 update, int32_t zero) {
  if (operation == ANN_IDENTITY) return update;
  if (type == ANN_BOOL) return old | update;
  return combined(type, operation, old, type == ANN_Q8 ? update - (q8)zero : update);
}

// A single element is not loaded as part of a vector, which would wait for its neighbours' stores.
INLINE void scatter_slices(ann_type type, ann_operation operation, bool is_single, int64_t depth,
                           ann_task *task) {
  const ann_scattering p = *(const ann_scattering *)task->parameters;
  const int64_t bytes = is_single ? size_of(type) : p.places.slice_bytes;
  const char *updates = row_at(task, 1, 0), *indices = row_at(task, 2, 0);
  char *const output = row_at(task, 3, 0);
  for (int64_t i = 0, slice; i < p.count; i++, updates += p.update_stride) {
    if (p.skips_negative && index_at(&p.places, indices, i) < 0) continue;
    if (!find_slice(task, &p.places, depth, indices, i, &slice)) return;
    char *out = output + slice * bytes;
    for (int64_t at = 0; at < bytes; at += VEC_BYTES) {
      const vq8 old = load_stored(size_of(type), out + at, 0, is_single);
      const vq8 update = load_stored(size_of(type), updates + at, 0, is_single);
      store_up_to(out + at, merged(type, operation, old, update, p.encoding.zero), bytes - at);
    }
  }
}

INLINE void scatter_as(ann_type type, ann_operation operation, ann_task *task) {
  const ann_gathering *places = &((const ann_scattering *)task->parameters)->places;
  places->slice_bytes != size_of(type) ? scatter_slices(type, operation, false, places->depth, task)
  : places->depth == 1                 ? scatter_slices(type, operation, true, 1, task)
                                       : scatter_slices(type, operation, true, places->depth, task);
}

INLINE void scatter_words(ann_type type, ann_operation operation, ann_task *task) {
  operation == ANN_ADD       ? scatter_as(type, ANN_ADD, task)
  : operation == ANN_MUL     ? scatter_as(type, ANN_MUL, task)
  : operation == ANN_MAXIMUM ? scatter_as(type, ANN_MAXIMUM, task)
                             : scatter_as(type, ANN_MINIMUM, task);
}

// Types of other than 32 bits are only added or overwritten.
KERNEL(scatter) {
  const ann_scattering *p = task->parameters;
  const ann_type type = p->encoding.type;
  p->operation == ANN_IDENTITY ? scatter_as(ANN_I32, ANN_IDENTITY, task)
  : type == ANN_F32            ? scatter_words(ANN_F32, p->operation, task)
  : type == ANN_I32            ? scatter_words(ANN_I32, p->operation, task)
  : type == ANN_I64            ? scatter_as(ANN_I64, ANN_ADD, task)
  : type == ANN_BOOL           ? scatter_as(ANN_BOOL, ANN_ADD, task)
                               : scatter_as(ANN_Q8, ANN_ADD, task);
}

// Output, indices, element. A row is `count` indices, and as many places in each of `sizes[0]` lines.
KERNEL(one_hot) {
  const ann_scattering p = *(const ann_scattering *)task->parameters;
  const int64_t bytes = p.places.slice_bytes;
  for (int64_t row = task->begin; row < task->end; row++) {
    char *out = row_at(task, 0, row);
    for (int64_t i = 0; i < p.count; i++) {
      const uint64_t line = index_at(&p.places, row_at(task, 1, row), i);
      if (line < (uint64_t)p.places.sizes[0])
        copy_few_bytes(out + (line * p.count + i) * bytes, row_at(task, 2, 0), bytes);
    }
  }
}
