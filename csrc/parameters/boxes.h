// The parameters of the kernels for Caffe-style detectors.
#pragma once
#include "../parameters.h"

typedef enum { ANN_CORNER, ANN_CORNER_SIZE, ANN_CENTER_SIZE } ann_code_type;

// detection_output: rows, locations, confidences, priors, then the other output: the count.
typedef struct {
  int64_t images, priors, classes, background, top_k, keep_top_k;
  bool share_location, variance_encoded_in_target;
  ann_code_type code_type;
  float confidence_threshold, nms_threshold, eta;
} ann_detection_output;

// transform_boxes: output, boxes, deltas, and if those are quantized, the four factors of each stored
// delta. A row is one box.
typedef struct {
  int64_t classes;
  bool quantized;
  float inverse_scale, output_scale, correction, last_pixel[2], weights[4], greatest_stretch;
} ann_box_transform;
