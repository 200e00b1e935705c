// Each kernel's parameters, filled in by Python. cffi reads this file too.
//
// Every 8-bit tensor is kept as the instruction set's type q8, its zero point shifted to match.
// Sizes count elements and strides count bytes. Operands are listed in order, the output first.
#pragma once
#include "program.h"

typedef enum { ANN_F32, ANN_Q8, ANN_Q16, ANN_F16, ANN_I32, ANN_I64, ANN_BOOL } ann_type;

// real = (stored - zero) * scale
typedef struct {
  ann_type type;
  float scale;
  int32_t zero;
} ann_encoding;

// stored = clamp(rint(value * scale), low, high) + zero, where floats are only clamped.
typedef struct {
  ann_type type;
  float scale, low, high;
  int32_t zero;
} ann_result;

// ---- Weighted sums

// pack_matrix, pack_depthwise: packed, weights, bias, scales. A row is a whole set of weights, and a
// column is a panel of channels.
// segment_matrix: segmented, packed. One call takes all the panels.
typedef struct {
  int64_t channels, runs, run_depth;  // A run is weights whose inputs lie side by side.
  int64_t channel_stride, depth_stride;
  int32_t panel_vectors;
  bool is_vector;           // Laid out for one input row at a time.
  bool is_signed, is_wide;  // How quantized weights are given: int8, int16, or else uint8.
  int32_t shift;            // Subtracted from each weight, so that it fits an operand.
  int32_t excess;           // The zero point that is left after that.
  int32_t input_zero;
  bool has_bare_sums;  // Whether a depthwise layer's results are ANN_I32.
} ann_packing;

// convolution, depthwise: output, input, packed weights (a row for each image). Rows are image rows
// and columns are panels. A result of type ANN_I32 is the bare sums.
typedef struct {
  ann_window y, x;
  ann_packing packing;
  int64_t depth, input_pixel_stride, output_pixel_stride;
  int64_t block_rows, block_pixels;  // What is multiplied by one panel before the next.
  bool is_padded, has_image_zeros;   // If so, a fourth operand has an ann_encoding for each image.
  bool has_wide_input;               // Whether it is int16 already, where bytes would be widened.
  int32_t padding_value;
  bool is_generic;  // Keeps a depthwise layer off the kernels that are unrolled for its size.
  ann_result result;
} ann_convolution;

// winograd: output, input, packed weights (a row for each place in a tile). Rows are rows of tiles.
typedef struct {
  ann_convolution convolution;
  int32_t tile;  // Outputs along each side: 2 or 4.
  int64_t block_tiles;
} ann_winograd;

// lstm: the state at each step, sums from the input, packed weights, first state, first cell, last
// state, last cell, scales of both kinds of sums. Rows are samples.
typedef struct {
  ann_packing packing;
  int64_t steps, step_stride, sample_stride;  // The strides count rows of the first two operands.
  ann_encoding cell;
  ann_result cell_result, state_result;
} ann_lstm;

// ---- Element-wise

// A row is `pixels` runs of `length` elements, and a column is ANN_COLUMN of those elements. An input
// has a stride for pixels, and may repeat one element along the run.
enum { ANN_COLUMN = 256 };

typedef struct {
  ann_encoding encoding;
  int64_t pixel_stride;
  bool repeats;
} ann_argument;

typedef enum {
  ANN_ADD,
  ANN_SUB,
  ANN_MUL,
  ANN_DIV,
  ANN_MAXIMUM,
  ANN_MINIMUM,
  ANN_SQDIFF,
  ANN_PRELU,
  ANN_FLOORDIV,
  ANN_FLOORMOD,
  ANN_POWER,
  ANN_GATE,

  ANN_EQUAL,
  ANN_NOTEQUAL,
  ANN_GREATER,
  ANN_GREATEROREQUAL,
  ANN_LESS,
  ANN_LESSOREQUAL,

  ANN_IDENTITY,
  ANN_ABS,
  ANN_NEG,
  ANN_SQUARE,
  ANN_SQRT,
  ANN_RSQRT,
  ANN_EXP,
  ANN_LOG,
  ANN_SIN,
  ANN_COS,
  ANN_FLOOR,
  ANN_CEIL,
  ANN_ROUND,
  ANN_SIGN,
  ANN_SIGMOID,
  ANN_TANH,
  ANN_HARDSWISH,
  ANN_ELU,
  ANN_GELU,
  ANN_GELUTANH,
} ann_operation;

// steps = (first * a + second * b + bias) >> shift
typedef struct {
  int32_t first, second, bias, shift;
} ann_fixed_sum;

// unary, binary, add_bytes, integer_binary, compare, select, convert, cast, the clamps, table (whose second
// input is the table), split_bytes (the ANN_MAXIMUM or ANN_MINIMUM byte): output, then each argument.
// join_sums: output, high sums (unless the operation is ANN_IDENTITY), low sums, float64 bias, scales.
// scale_sums: output, sums, bias, scales, sums of weights, each row's scale and zero point.
typedef struct {
  ann_operation operation;
  int64_t pixels, length, element_bytes;
  ann_argument arguments[4];
  ann_result result;
  ann_fixed_sum sum;  // For add_bytes.
} ann_elementwise;

// ---- Reductions

// pool: output, input. `operation` is ANN_ADD, ANN_MAXIMUM or ANN_MINIMUM; a column is ANN_POOL_COLUMN
// channels.
enum { ANN_POOL_COLUMN = 64 };

typedef struct {
  ann_window y, x;
  ann_operation operation;
  int64_t channels;
  int32_t input_zero;
  bool averages, counts_padding;
  ann_result result;
} ann_pooling;

// reduce, fold, arg_extreme, softmax (whose third operand is the table, if quantized): output, input.
// quantize_rows: output, input, each row's scale and zero point.
// A row is `groups` blocks of [length, inner] values, and only fold and arg_extreme take an `inner` above 1.
typedef struct {
  ann_operation operation;
  int64_t groups, column_groups, length, inner;
  ann_encoding input;
  ann_result result;
} ann_reduction;

// ---- Resizing and moving

typedef struct {
  int32_t first, second;
  float weight;
} ann_sample;

// resize: output, input, samples of rows, samples of columns, two rows that each thread keeps.
typedef struct {
  int64_t input_height, height, width, channels;
  int32_t input_zero;
  ann_result result;
} ann_resizing;

// copy: output, input. The last two axes are a plane, the others count the rows, and a column is
// `column_lines` of the plane's lines.
enum { ANN_COPY_RANK = 10 };

typedef struct {
  int32_t rank;
  int64_t element_bytes, column_lines;
  int64_t sizes[ANN_COPY_RANK], input_strides[ANN_COPY_RANK], output_strides[ANN_COPY_RANK];
} ann_copying;

// pad: output, input, filling. A row is `pixels` runs, with so many bytes of each part.
typedef struct {
  int64_t pixels, before, bytes, after;
} ann_padding;

// gather: output, input, indices. A row is `count` slices, each picked by `depth` indices, and a column
// is one of them.
typedef struct {
  int64_t slice_bytes, depth, sizes[ANN_COPY_RANK];
  ann_type index_type;
} ann_gathering;

// ---- Detection

// detect: boxes, encodings, scores, anchors, then the other outputs: classes, scores and count.
typedef struct {
  int64_t anchors, encoding_width, score_width, classes;
  int64_t max_detections, classes_per_detection, detections_per_class;
  bool per_class;
  float score_threshold, iou_threshold, scales[4];
  ann_encoding encodings, scores;
} ann_detection;
