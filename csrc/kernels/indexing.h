// The place that a row of indices picks.
#pragma once
#include "kernel.h"

INLINE int64_t index_at(const ann_gathering *p, const void *indices, int64_t i) {
  return p->index_type == ANN_I64 ? ((const int64_t *)indices)[i] : ((const int32_t *)indices)[i];
}

// Refuses an index that is out of range, and then says false.
INLINE bool find_slice(ann_task *task, const ann_gathering *p, int64_t depth, const void *indices, int64_t i,
                       int64_t *slice) {
  *slice = 0;
  for (int64_t axis = 0; axis < depth; axis++) {
    const int64_t index = index_at(p, indices, i * depth + axis);
    if ((uint64_t)index >= (uint64_t)p->sizes[axis]) {
      refuse(task, index);
      return false;
    }
    *slice = *slice * p->sizes[axis] + index;
  }
  return true;
}
