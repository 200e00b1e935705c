// The layers of Caffe-style detectors.
#include "../parameters/boxes.h"

#include <math.h>

#include "encoding.h"
#include "suppression.h"

// ---- DetectionOutput
//
// All classes share one queue. Each still meets its own candidates best first, and the work ends with
// the keep_top_k-th survivor, so that most boxes are never decoded.

enum { ROWS, LOCATIONS, CONFIDENCES, PRIORS, ROW_COUNT };

typedef struct {
  float image, label, score;
  box corners;
} detection;

typedef struct {
  int64_t tried, kept;
  float threshold;
  box *boxes;
  float *scores;
} class_state;

static box decode(const ann_task *task, int64_t image, candidate which) {
  const ann_detection_output *p = task->parameters;
  const box *prior = (const box *)row_at(task, PRIORS, 0) + which.anchor;
  const float *variances = (const float *)(prior + p->priors);
  const int64_t index = p->share_location ? which.anchor : which.anchor * p->classes + which.label;
  const float *location = (const float *)row_at(task, LOCATIONS, image) + 4 * index;
  box decoded;
  for (int axis = 0; axis < 2; axis++) {
    const float low = prior->low[axis], high = prior->high[axis], size = high - low;
    float first = location[axis], second = location[axis + 2];
    if (!p->variance_encoded_in_target) first *= variances[axis], second *= variances[axis + 2];
    if (p->code_type == ANN_CENTER_SIZE) {
      const float centre = (low + high) / 2 + first * size, half = size * expf(second) / 2;
      decoded.low[axis] = centre - half, decoded.high[axis] = centre + half;
    } else {
      const float unit = p->code_type == ANN_CORNER ? 1 : size;
      decoded.low[axis] = low + first * unit, decoded.high[axis] = high + second * unit;
    }
  }
  return decoded;
}

static void suppress(const ann_task *task, int64_t image, queue candidates, class_state *states) {
  const ann_detection_output *p = task->parameters;
  const int64_t classes = p->classes;
  const float *scores = row_at(task, CONFIDENCES, image), least = p->confidence_threshold;
  for (int32_t anchor = 0; anchor < p->priors; anchor++, scores += classes) {
    for (int32_t label = 0; label < classes; label++) {
      if (scores[label] > least && label != p->background)
        candidates.items[candidates.count++] = (candidate){scores[label], label, anchor};
    }
  }
  arrange(&candidates);
  for (int64_t survivors = 0; survivors < p->keep_top_k && candidates.count;) {
    const candidate next = take_best(&candidates);
    class_state *state = &states[next.label];
    if (state->tried++ >= p->top_k) continue;
    const box corners = decode(task, image, next);
    if (overlaps_any(corners, state->boxes, state->kept, state->threshold)) continue;
    state->boxes[state->kept] = corners, state->scores[state->kept++] = next.score;
    if (state->threshold > 0.5f) state->threshold *= p->eta;
    survivors++;
  }
}

KERNEL(detection_output) {
  const ann_detection_output *p = task->parameters;
  const int64_t most = MIN(p->keep_top_k, p->top_k);
  char *scratch = task->scratch;
  const queue candidates = {carve(&scratch, p->priors * p->classes * sizeof(candidate)), 0};
  class_state *states = carve(&scratch, p->classes * sizeof(class_state));
  box *boxes = carve(&scratch, p->classes * most * sizeof(box));
  float *scores = carve(&scratch, p->classes * most * sizeof(float));

  detection *rows = row_at(task, ROWS, 0);
  int32_t count = 0;
  for (int64_t image = 0; image < p->images; image++) {
    for (int64_t label = 0; label < p->classes; label++)
      states[label] = (class_state){0, 0, p->nms_threshold, boxes + label * most, scores + label * most};
    suppress(task, image, candidates, states);
    for (int64_t label = 0; label < p->classes; label++) {
      const class_state *state = &states[label];
      for (int64_t i = 0; i < state->kept; i++)
        rows[count++] = (detection){(float)image, (float)label, state->scores[i], state->boxes[i]};
    }
  }
  memset(rows + count, 0, (p->images * p->keep_top_k - count) * sizeof(detection));
  STORE(row_at(task, ROW_COUNT, 0), count);
}

// ---- BoundingBoxTransform, in the reference's float32 steps, so that quantized results are equal.

enum { MOVED, BOXES, DELTAS, FACTORS };
enum { STEPS_PER_PIXEL = 8 };

INLINE float corner_at(bool quantized, const void *corners, int i) {
  return quantized ? (float)((const uint16_t *)corners)[i] / STEPS_PER_PIXEL : ((const float *)corners)[i];
}

// What delta `i` multiplies a box's size by.
INLINE float factor_at(bool quantized, const ann_task *task, const void *deltas, int64_t i) {
  const ann_box_transform *p = task->parameters;
  if (quantized)
    return ((const float *)row_at(task, FACTORS, 0))[4 * (((const q8 *)deltas)[i] - LEAST_BYTE) + i % 4];
  const float delta = ((const float *)deltas)[i] / p->weights[i % 4];
  return i % 4 < 2 ? delta : expf(delta > p->greatest_stretch ? p->greatest_stretch : delta);
}

INLINE void store_corner(bool quantized, const ann_box_transform *p, void *moved, int64_t i, float value) {
  const float inside = MIN(value, p->last_pixel[i % 2]), real = MAX(inside, 0) * p->output_scale;
  if (quantized) {
    ((uint16_t *)moved)[i] = (uint16_t)MIN((double)real * STEPS_PER_PIXEL + 0.5, UINT16_MAX);
  } else {
    ((float *)moved)[i] = real;
  }
}

INLINE void transform_box(bool quantized, const ann_task *task, int64_t row) {
  const ann_box_transform *p = task->parameters;
  const void *corners = row_at(task, BOXES, row), *deltas = row_at(task, DELTAS, row);
  void *moved = row_at(task, MOVED, row);
  UNROLL for (int axis = 0; axis < 2; axis++) {
    const float low = corner_at(quantized, corners, axis) * p->inverse_scale;
    const float size = corner_at(quantized, corners, axis + 2) * p->inverse_scale - low + 1;
    for (int64_t i = axis; i < 4 * p->classes; i += 4) {
      const float centre = (low + 0.5f * size) + factor_at(quantized, task, deltas, i) * size;
      const float half = 0.5f * (factor_at(quantized, task, deltas, i + 2) * size);
      store_corner(quantized, p, moved, i, centre - half);
      store_corner(quantized, p, moved, i + 2, centre + half - p->correction);
    }
  }
}

KERNEL(transform_boxes) {
  const ann_box_transform *p = task->parameters;
  for (int64_t row = task->begin; row < task->end; row++)
    p->quantized ? transform_box(true, task, row) : transform_box(false, task, row);
}
