// What detectors share: candidates that come out best first, and the overlap of boxes.
#pragma once
#include "kernel.h"

typedef struct {
  float low[2], high[2];
} box;

typedef struct {
  float score;
  int32_t label, anchor;
} candidate;

// A higher score, then a lower label, then a lower anchor.
INLINE bool precedes(candidate a, candidate b) {
  return a.score != b.score   ? a.score > b.score
         : a.label != b.label ? a.label < b.label
                              : a.anchor < b.anchor;
}

// A binary heap, since few of the candidates are ever taken.
typedef struct {
  candidate *items;
  int64_t count;
} queue;

static inline void sift_down(queue *q, int64_t parent) {
  const candidate moved = q->items[parent];
  for (int64_t child; (child = 2 * parent + 1) < q->count; parent = child) {
    child += child + 1 < q->count && precedes(q->items[child + 1], q->items[child]);
    if (!precedes(q->items[child], moved)) break;
    q->items[parent] = q->items[child];
  }
  q->items[parent] = moved;
}

// Call this once `items` is filled, before the first `take_best`.
static inline void arrange(queue *q) {
  for (int64_t parent = q->count / 2 - 1; parent >= 0; parent--) sift_down(q, parent);
}

static inline candidate take_best(queue *q) {
  const candidate best = q->items[0];
  q->items[0] = q->items[--q->count];
  sift_down(q, 0);
  return best;
}

// Intersection over union, or 0 if either box has no area.
static inline float overlap(box a, box b) {
  float area_a = 1, area_b = 1, shared = 1;
  for (int axis = 0; axis < 2; axis++) {
    area_a *= a.high[axis] - a.low[axis];
    area_b *= b.high[axis] - b.low[axis];
    shared *= MAX(MIN(a.high[axis], b.high[axis]) - MAX(a.low[axis], b.low[axis]), 0);
  }
  return area_a > 0 && area_b > 0 ? shared / (area_a + area_b - shared) : 0;
}

static inline bool overlaps_any(box next, const box *kept, int64_t count, float threshold) {
  for (int64_t i = 0; i < count; i++)
    if (overlap(kept[i], next) > threshold) return true;
  return false;
}
