// Merging slices into a tensor, in order, so that those with the same place give the reference's result.
#include "../parameters/indexing.h"
#include "indexing.h"
#include "stored.h"

INLINE vq8 merged(ann_operation operation, ann_encoding encoding, vq8 old, vq8 update) {
  if (operation == ANN_IDENTITY) return update;
  if (encoding.type == ANN_F32) return combined(ANN_F32, operation, old, update);
  if (encoding.type == ANN_I32) return combined(ANN_I32, operation, old, update);
  // The other types are only added.
  if (encoding.type == ANN_I64) return combined(ANN_I64, ANN_ADD, old, update);
  return encoding.type == ANN_BOOL ? old | update : old + update - (q8)encoding.zero;
}

INLINE void scatter_by(ann_operation operation, ann_task *task) {
  const ann_scattering p = *(const ann_scattering *)task->parameters;
  const int64_t bytes = p.places.slice_bytes;
  const char *updates = row_at(task, 1, 0), *indices = row_at(task, 2, 0);
  char *const output = row_at(task, 3, 0);
  for (int64_t i = 0, slice; i < p.count; i++, updates += p.update_stride) {
    if (p.skips_negative && index_at(&p.places, indices, i) < 0) continue;
    if (!find_slice(task, &p.places, p.places.depth, indices, i, &slice)) return;
    char *out = output + slice * bytes;
    if (bytes == 4) {  // A whole vector would wait for its neighbours' stores.
      STORE(out, ((vi32)merged(operation, p.encoding, repeated(4, out), repeated(4, updates)))[0]);
      continue;
    }
    for (int64_t at = 0; at < bytes; at += VEC_BYTES)
      store_up_to(out + at, merged(operation, p.encoding, LOAD(vq8, out + at), LOAD(vq8, updates + at)),
                  bytes - at);
  }
}

KERNEL(scatter) {
  const ann_operation operation = ((const ann_scattering *)task->parameters)->operation;
  operation == ANN_ADD ? scatter_by(ANN_ADD, task) : scatter_by(operation, task);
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
