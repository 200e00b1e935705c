// The layout of packed matrices.
//
// A matrix is a row of panels, each up to `panel_vectors` vectors of channels wide:
//   bias[width], scales[width], weights[run][depth / MATMUL_GROUP][width][MATMUL_GROUP]
// Missing channels and the end of each run are zero. A vector product is bound by memory, so there
// 8-bit weights stay bytes even where operands are wider ("compact").
#pragma once
#include "kernel.h"

enum { VECTOR_PANEL_VECS = 4 };

INLINE int64_t padded_run(const ann_packing *p) { return round_up(p->run_depth, MATMUL_GROUP); }
INLINE int64_t weight_bytes(bool compact) { return compact ? sizeof(compact_factor) : sizeof(factor); }

INLINE int64_t panel_offset(const ann_packing *p, int64_t panel) {
  return panel * p->panel_vectors * LANES * (8 + p->runs * padded_run(p) * weight_bytes(p->is_vector));
}

INLINE const char *panel_at(const char *matrix, const ann_packing *p, int64_t panel) {
#ifdef SUMS_SEGMENTS
  (void)p;
  return matrix + ((const int64_t *)matrix)[panel];
#else
  return matrix + panel_offset(p, panel);
#endif
}

INLINE int64_t panel_channels(const ann_packing *p, int64_t panel) {
  return MIN(p->panel_vectors * LANES, p->channels - panel * p->panel_vectors * LANES);
}

typedef __typeof__(((vsums){0})[0]) sum;
