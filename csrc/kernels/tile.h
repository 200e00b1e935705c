// What a register tile multiplies: some pixels of a block, by one panel.
#pragma once
#include "panels.h"

// Pixels are given by pointers, so that strides, padding and a chain's ring of rows cost no copy.
// Each list repeats its last entry SPARE_PIXELS times, so that whole tiles and vectors can read past it.
enum { SPARE_PIXELS = MAX((int)NARROW_TILE_ROWS, (int)LANES) };

typedef struct {
  const factor **inputs;  // [run][capacity]
  char **outputs;
  sum *corrections;  // Added to each of a pixel's channels, or NULL.
  int64_t count, capacity;
} pixel_block;

// It may write a vector past the end.
INLINE void fill_pointers(void *list, int64_t count, uintptr_t first, int64_t stride) {
  typedef VECTOR(uintptr_t, VEC_BYTES) vpointers;
  enum { PER_VECTOR = VEC_BYTES / sizeof(uintptr_t) };
  vpointers next = {0};
  UNROLL for (int i = 0; i < PER_VECTOR; i++) next[i] = first + i * stride;
  for (int64_t i = 0; i < count; i += PER_VECTOR, next += (uintptr_t)(PER_VECTOR * stride))
    STORE((uintptr_t *)list + i, next);
}

typedef struct {
  const char *start, *upcoming;  // This panel, and the one to fetch meanwhile.
  int64_t runs, depth, channels, output_offset;
  ann_result result;
} panel;

__attribute__((unused)) static const ann_result BARE_SUMS = {QUANTIZED ? ANN_I32 : ANN_F32, 1,
                                                             -__builtin_inff(), __builtin_inff(), 0};

// Large weights come from memory. Each tile fetches a share of the next panel as it goes through this
// one, since a burst of requests would stall like the misses that it is meant to prevent.
enum { FETCHING_TILES = 8 };

INLINE int64_t fetched_bytes(int vecs, int64_t depth) {
  return depth * (vecs * LANES * sizeof(factor) / FETCHING_TILES);
}
INLINE void fetch_ahead(const char *upcoming, int vecs, int64_t k) {
  __builtin_prefetch(upcoming + fetched_bytes(vecs, k), 0, 2);
}
