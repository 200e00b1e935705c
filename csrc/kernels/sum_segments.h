// A tile's sums, from panels in the layout of segments.h.
#pragma once
#include "segments.h"
#include "tile.h"

INLINE void multiply_group(int rows, int vecs, bool is_first, vi16 *partial, const factor *const *row,
                           int64_t k, const char **w) {
  vfactor weights[VECTOR_PANEL_VECS];
  UNROLL for (int v = 0; v < vecs; v++, *w += VEC_BYTES) weights[v] = LOAD(vfactor, *w);
  UNROLL for (int r = 0; r < rows; r++) {
    const vfactor group = broadcast(row[r] + k);
    UNROLL for (int v = 0; v < vecs; v++) {
      const vi16 products = multiply_pairs(group, weights[v]);
      partial[r * vecs + v] = is_first ? products : partial[r * vecs + v] + products;
      OPAQUE(partial[r * vecs + v]);
    }
  }
}

INLINE void add_partial(int rows, int vecs, vsums *sums, const vi16 *partial, const vsums *earlier,
                        int row_stride) {
  UNROLL for (int i = 0; i < rows * vecs; i++)
    sums[i] = add_pairs(partial[i]) + earlier[i / vecs * row_stride + i % vecs];
}

INLINE void sum_tile(int rows, int vecs, bool compact, vsums *sums, const pixel_block *block, int64_t first,
                     panel *p) {
  (void)compact;
  const vsums *bias = (const vsums *)p->start;
  const segment_list *list = (const segment_list *)(bias + 2 * vecs);
  const segment *s = list->segments, *last = s + list->count - 1;
  const char *w = (const char *)list + list_bytes(list->count);
  const factor *row[NARROW_TILE_ROWS];
  UNROLL for (int r = 0; r < rows; r++) row[r] = block->inputs[first + r];
  vi16 partial[NARROW_TILE_ROWS * VECTOR_PANEL_VECS];
  vsums so_far[NARROW_TILE_ROWS * VECTOR_PANEL_VECS];
  for (;;) {
    multiply_group(rows, vecs, true, partial, row, s->first, &w);
    for (int64_t k = s->first + GROUP; k <= s->last; k += GROUP) {
      fetch_ahead(p->upcoming, vecs, k);
      multiply_group(rows, vecs, false, partial, row, k, &w);
    }
    if (s == last) break;
    s == list->segments ? add_partial(rows, vecs, so_far, partial, bias, 0)
                        : add_partial(rows, vecs, so_far, partial, so_far, vecs);
    __asm__("" : "+m"(so_far));  // The registers are for the partial sums.
    if (__builtin_expect(!(++s)->first, false))
      UNROLL for (int r = 0; r < rows; r++) row[r] = block->inputs[s->run * block->capacity + first + r];
  }
  s == list->segments ? add_partial(rows, vecs, sums, partial, bias, 0)
                      : add_partial(rows, vecs, sums, partial, so_far, vecs);
  if (first < FETCHING_TILES * rows) p->upcoming += fetched_bytes(vecs, p->depth);
}
