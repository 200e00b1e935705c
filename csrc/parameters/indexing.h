// The parameters of the kernels that write at places given by data, or pick places by it.
#pragma once
#include "../parameters.h"

// scatter: output, updates, indices, and the output again, as it is read too. Each of `count` slices is
// merged into the place that its indices pick; ANN_IDENTITY overwrites what is there.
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

// top_k: values, input, then the other output: indices.
typedef struct {
  ann_type type;
  int64_t length, k, index_bytes;
} ann_ranking;
