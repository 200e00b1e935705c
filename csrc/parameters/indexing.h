// The parameters of the kernels that write at places given by data.
#pragma once
#include "../parameters.h"

// scatter: output, which already holds its first values, then updates and indices. Each of `count` slices
// is merged into the place that its indices pick; ANN_IDENTITY overwrites what is there.
typedef struct {
  ann_gathering places;
  ann_operation operation;
  ann_encoding encoding;
  int64_t count, update_stride;
  bool skips_negative;
} ann_scattering;

// suppress_boxes: indices, boxes, scores, IoU threshold, score threshold, sigma, then the other outputs:
// scores and count.
typedef struct {
  int64_t boxes, limit;
} ann_suppression;
