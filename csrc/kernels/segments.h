// Panels for x86's multiplication of bytes into int16, which takes twice the products of the widening
// one but is exact only while no sum leaves int16.
//
// Each run is cut into segments within which, whatever the inputs, none can: in each 16-bit lane the
// positive weights add up to at most 127, the negative ones to -128. A group of four inputs whose
// weights are too large even alone comes several times, each with a share of them.
//
//   matrix: panel offsets[panels + 1], then for each panel: bias[width], scales[width], a
//   segment_list, weights[each group of each segment][width][4]
#pragma once
#include "kernel.h"

typedef struct {
  int64_t run, first, last;  // Where in the run its first and last groups start.
} segment;

typedef struct {
  int64_t count;
  segment segments[];
} segment_list;

INLINE int64_t list_bytes(int64_t count) {
  return (sizeof(segment_list) + count * sizeof(segment) + VEC_BYTES - 1) & -VEC_BYTES;
}
