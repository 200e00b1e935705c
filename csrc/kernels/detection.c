// TFLite's detection post-processing. A box is decoded only when its turn comes.
#include "extremes.h"
#include "suppression.h"

enum { BOXES, ENCODINGS, SCORES, ANCHORS, OUTPUT_CLASSES, OUTPUT_SCORES, OUTPUT_COUNT };

static box decode(const ann_task *task, int64_t index) {
  const ann_detection *p = task->parameters;
  const float *anchor = (const float *)row_at(task, ANCHORS, 0) + 4 * index;
  box decoded;
  for (int axis = 0; axis < 2; axis++) {
    const int64_t at = index * p->encoding_width + axis;
    const double shift = (double)real_at(row_at(task, ENCODINGS, 0), at, p->encodings) / p->scales[axis];
    const double growth =
        (double)real_at(row_at(task, ENCODINGS, 0), at + 2, p->encodings) / p->scales[axis + 2];
    const float centre = (float)(shift * anchor[axis + 2] + anchor[axis]);
    const float half = (float)(0.5 * exp(growth) * anchor[axis + 2]);
    decoded.low[axis] = centre - half, decoded.high[axis] = centre + half;
  }
  return decoded;
}

// The scores of one anchor, less any background column.
INLINE const char *scores_of(const ann_task *task, int64_t anchor) {
  const ann_detection *p = task->parameters;
  return task->operands[SCORES].base + ((anchor + 1) * p->score_width - p->classes) * size_of(p->scores.type);
}

// Moves up to `limit` survivors to the end of `survivors`.
static void suppress(const ann_task *task, queue *candidates, int64_t limit, box *kept, queue *survivors) {
  const ann_detection *p = task->parameters;
  arrange(candidates);
  for (int64_t count = 0; count < limit && candidates->count;) {
    const candidate next = take_best(candidates);
    kept[count] = decode(task, next.anchor);
    if (overlaps_any(kept[count], kept, count, p->iou_threshold)) continue;
    survivors->items[survivors->count++] = next;
    count++;
  }
}

static void report(const ann_task *task, int64_t row, candidate found) {
  ((box *)row_at(task, BOXES, 0))[row] = decode(task, found.anchor);
  ((float *)row_at(task, OUTPUT_CLASSES, 0))[row] = (float)found.label;
  ((float *)row_at(task, OUTPUT_SCORES, 0))[row] = found.score;
}

INLINE float best_score(ann_type type, const ann_detection *p, const char *scores) {
  const float stored = greatest_of(type, scores, p->classes, 1);
  return type == ANN_F32 ? stored : (stored - (float)p->scores.zero) * p->scores.scale;
}

static int64_t detect_by_best_class(const ann_task *task, queue candidates, queue survivors, box *kept) {
  const ann_detection *p = task->parameters;
  for (int32_t anchor = 0; anchor < p->anchors; anchor++) {
    const float score = FOR_REAL_TYPE(p->scores.type, best_score, p, scores_of(task, anchor));
    if (score >= p->score_threshold) candidates.items[candidates.count++] = (candidate){score, 0, anchor};
  }
  suppress(task, &candidates, p->max_detections, kept, &survivors);
  for (int64_t place = 0; place < survivors.count; place++) {
    const int32_t anchor = survivors.items[place].anchor;
    for (int32_t label = 0; label < p->classes; label++)
      candidates.items[label] =
          (candidate){real_at(scores_of(task, anchor), label, p->scores), label, anchor};
    candidates.count = p->classes;
    arrange(&candidates);
    for (int64_t rank = 0; rank < p->classes_per_detection && candidates.count; rank++)
      report(task, place * p->classes_per_detection + rank, take_best(&candidates));
  }
  return survivors.count;
}

static int64_t detect_in_each_class(const ann_task *task, queue candidates, queue survivors, box *kept) {
  const ann_detection *p = task->parameters;
  for (int32_t label = 0; label < p->classes; label++) {
    candidates.count = 0;
    for (int32_t anchor = 0; anchor < p->anchors; anchor++) {
      const float score = real_at(scores_of(task, anchor), label, p->scores);
      if (score >= p->score_threshold)
        candidates.items[candidates.count++] = (candidate){score, label, anchor};
    }
    suppress(task, &candidates, MIN(p->detections_per_class, p->max_detections), kept, &survivors);
  }
  arrange(&survivors);
  const int64_t count = MIN(survivors.count, p->max_detections);
  for (int64_t row = 0; row < count; row++) report(task, row, take_best(&survivors));
  return count;
}

KERNEL(detect) {
  const ann_detection *p = task->parameters;
  const int64_t rows = p->max_detections * p->classes_per_detection,
                most = MIN(p->max_detections, p->anchors);
  memset(row_at(task, BOXES, 0), 0, rows * sizeof(box));
  memset(row_at(task, OUTPUT_CLASSES, 0), 0, rows * sizeof(float));
  memset(row_at(task, OUTPUT_SCORES, 0), 0, rows * sizeof(float));

  char *scratch = task->scratch;
  const queue candidates = {carve(&scratch, MAX(p->anchors, p->classes) * sizeof(candidate)), 0};
  const queue survivors = {carve(&scratch, most * p->classes * sizeof(candidate)), 0};
  box *kept = carve(&scratch, most * sizeof(box));
  const int64_t count =
      (p->per_class ? detect_in_each_class : detect_by_best_class)(task, candidates, survivors, kept);
  STORE(row_at(task, OUTPUT_COUNT, 0), (float)count);
}
