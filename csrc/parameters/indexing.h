// The parameters of the kernels that scatter, rank, suppress, scan and reverse.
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

// cumsum: output, input. A row is `length` lines, and a column is a vector's bytes of each.
typedef struct {
  ann_type type;
  int64_t length, line_bytes;
  bool exclusive, reverse;
} ann_scanning;

// copy_to_start: output, input, starts. It is `copy`, to a place that the starts move along each axis.
typedef struct {
  ann_copying copying;
  ann_gathering starts;  // Its sizes are the greatest starts.
  int64_t strides[ANN_COPY_RANK];
} ann_placing;

// reverse_sequences: output, input, lengths. A row is the inner of the sequence axis and the batch axis.
typedef struct {
  ann_gathering lengths;  // Its size is one more than the greatest length.
  int64_t outer_size, rows_between, row_slices;
  bool rows_are_sequences;
} ann_reversing;
