// The list of one instruction set's kernels.
#include "kernel.h"

#define KERNELS(X)                                                                               \
  X(pack_matrix_f32) X(convolution_f32) X(winograd_f32) X(pack_depthwise_f32) X(depthwise_f32)   \
  X(pack_matrix_q8) X(convolution_q8) X(pack_depthwise_q8) X(depthwise_q8)                       \
  WIDENING_KERNELS(X) PAIR_KERNELS(X) HALF_KERNELS(X)                                            \
  X(lstm_f32) X(lstm_q8) X(peak_f32) X(peak_q8)                                                  \
  X(split_bytes) X(join_sums) X(quantize_rows) X(scale_sums)                                     \
  X(unary) X(convert) X(table) X(clamp_bytes) X(cast)                                            \
  X(binary) X(add_bytes) X(integer_binary) X(clamp_integers) X(compare) X(select)                \
  X(pool) X(reduce) X(arg_extreme) X(softmax) X(normalize_bytes) X(top_k) X(cumsum) X(fold)      \
  X(resize) X(copy) X(copy_to_start) X(pad) X(gather) X(scatter) X(one_hot) X(reverse_sequences) \
  X(detect) X(detection_output) X(suppress_boxes) X(transform_boxes)

#if WIDENS_BYTES
#define WIDENING_KERNELS(X) X(winograd_q8)
#else
#define WIDENING_KERNELS(X)
#endif

#ifdef MULTIPLIES_PAIRS
#define PAIR_KERNELS(X) X(segment_matrix) X(convolution_small)
#else
#define PAIR_KERNELS(X)
#endif

#ifdef MULTIPLIES_HALVES
#define HALF_KERNELS(X) X(pack_matrix_half) X(convolution_half)
#else
#define HALF_KERNELS(X)
#endif

#ifndef MULTIPLIES_BLOCKS
enum { BLOCK_DEPTH = DOT_GROUP };
#endif

#define TEXT(name) #name
#define QUOTED(name) TEXT(name)
#define DECLARE(name) KERNEL(name);
#define ENTRY(name) {#name, KERNEL_NAME(name)},

KERNELS(DECLARE)

static const ann_named_kernel kernels[] = {KERNELS(ENTRY){NULL, NULL}};

const ann_isa JOIN(ann_isa_, ISA) = {
    .name = QUOTED(ISA),
    .lanes = LANES,
    .signed_bytes = (q8)-1 < 0,
    .widens_bytes = WIDENS_BYTES,
    .tile_vectors = TILE_VECS,
    .matmul_group = BLOCK_DEPTH,
    .dot_group = DOT_GROUP,
    .depthwise_vectors = DEPTHWISE_VECS,
    .kernels = kernels,
};
