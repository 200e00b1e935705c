// The greatest values of each row. A heap holds the best so far, with the worst of them at its root.
#include "../parameters/indexing.h"
#include "encoding.h"

typedef struct {
  int64_t key, index;
} entry;

INLINE bool is_worse(entry a, entry b) { return (a.key < b.key) | ((a.key == b.key) & (a.index > b.index)); }

static void sift_down(entry *heap, int64_t count, int64_t parent, entry moved) {
  for (int64_t child; (child = 2 * parent + 1) < count; parent = child) {
    if (child + 1 < count) child += is_worse(heap[child + 1], heap[child]);
    if (!is_worse(heap[child], moved)) break;
    heap[parent] = heap[child];
  }
  heap[parent] = moved;
}

// An integer in the same order as the value. Both zeros are equal, and NaN is below everything.
INLINE int64_t key_at(ann_type type, const void *in, int64_t i) {
  if (type == ANN_Q8) return ((const q8 *)in)[i];
  if (type == ANN_Q16) return ((const int16_t *)in)[i];
  if (type == ANN_I64) return ((const int64_t *)in)[i];
  const int32_t bits = ((const int32_t *)in)[i], size = bits & INT32_MAX, sign = bits >> 31;
  return type == ANN_I32 ? bits : size > 0x7f800000 ? INT32_MIN : (size ^ sign) - sign;
}

INLINE void rank_rows(ann_type type, ann_task *task) {
  const ann_ranking p = *(const ann_ranking *)task->parameters;
  entry *heap = (entry *)task->scratch;
  for (int64_t row = task->begin; row < task->end; row++) {
    const char *in = row_at(task, 1, row);
    char *values = row_at(task, 0, row), *indices = row_at(task, 2, row);
    for (int64_t i = p.k - 1; i >= 0; i--) sift_down(heap, p.k, i, (entry){key_at(type, in, i), i});
    for (int64_t i = p.k; i < p.length; i++) {
      if (key_at(type, in, i) > heap->key) sift_down(heap, p.k, 0, (entry){key_at(type, in, i), i});
    }
    for (int64_t place = p.k - 1; place >= 0; place--) {
      memcpy(values + place * size_of(type), in + heap->index * size_of(type), size_of(type));
      copy_few_bytes(indices + place * p.index_bytes, (const char *)&heap->index, p.index_bytes);
      sift_down(heap, place, 0, heap[place]);
    }
  }
}

KERNEL(top_k) {
  const ann_type type = ((const ann_ranking *)task->parameters)->type;
  type == ANN_I64   ? rank_rows(ANN_I64, task)
  : type == ANN_I32 ? rank_rows(ANN_I32, task)
                    : FOR_REAL_TYPE(type, rank_rows, task);
}
