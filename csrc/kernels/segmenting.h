// Rewrites a matrix of int16 panels in the form of segments.h.
#pragma once
#include "panels.h"
#include "segments.h"

enum { LANE_LIMIT = 128 };  // A byte is below it, and 255 times it fits int16.

// One group's weights for a panel. A 16-bit lane has those of two neighbouring inputs.
typedef struct {
  vi16 even[TILE_VECS], odd[TILE_VECS];
} weight_group;

typedef struct {
  vi16 rise[TILE_VECS], fall[TILE_VECS];  // The sums of the positive weights, and of the negative ones.
} lane_totals;

INLINE weight_group read_group(int vecs, const char *in, bool is_whole) {
  weight_group g;
  UNROLL for (int v = 0; v < vecs; v++) {
    const vi32 first = LOAD(vi32, in + v * VEC_BYTES);
    const vi32 second = is_whole ? LOAD(vi32, in + (vecs + v) * VEC_BYTES) : (vi32){0};
    g.even[v] = (vi16)((first & 0xffff) | second << 16);
    g.odd[v] = (vi16)((first >> 16 & 0xffff) | (second & ~0xffff));
  }
  return g;
}

// Says whether the totals are still within the limit.
INLINE bool add_group(int vecs, lane_totals *totals, const weight_group *g) {
  vi16 over = {0};
  UNROLL for (int v = 0; v < vecs; v++) {
    const vi16 rise = (g->even[v] & (g->even[v] > 0)) + (g->odd[v] & (g->odd[v] > 0));
    totals->rise[v] += rise, totals->fall[v] += g->even[v] + g->odd[v] - rise;
    over |= (totals->rise[v] >= LANE_LIMIT) | (totals->fall[v] < -LANE_LIMIT);
  }
  return !FOLD(int_min, (vi32)over != 0);
}

INLINE vi16 within(vi16 v, vi16 low, vi16 high) {
  v = (vi16)choose_int((vi32)(v < low), (vi32)low, (vi32)v);
  return (vi16)choose_int((vi32)(v > high), (vi32)high, (vi32)v);
}

// Takes as much of `rest` as fits a segment of its own.
INLINE weight_group take_share(int vecs, weight_group *rest) {
  const vi16 low = -LANE_LIMIT + (vi16){0}, high = LANE_LIMIT - 1 + (vi16){0};
  weight_group share;
  UNROLL for (int v = 0; v < vecs; v++) {
    const vi16 even = within(rest->even[v], low, high);
    share.even[v] = even;
    share.odd[v] = within(rest->odd[v], low - (even & (even < 0)), high - (even & (even > 0)));
    rest->even[v] -= even, rest->odd[v] -= share.odd[v];
  }
  return share;
}

INLINE char *write_group(int vecs, char *out, const weight_group *g) {
  UNROLL for (int v = 0; v < vecs; v++, out += VEC_BYTES) STORE(out, (g->even[v] & 0xff) | g->odd[v] << 8);
  return out;
}

// The weights wait in `scratch` until the length of the list before them is known.
INLINE char *segment_panel(int vecs, const ann_packing *p, char *out, const char *in, char *scratch) {
  const int64_t header = 2 * vecs * VEC_BYTES;
  memcpy(out, in, header);
  segment_list *list = (segment_list *)(out + header);
  segment *open = list->segments;
  char *weights = scratch;
  for (int64_t run = 0; run < p->runs; run++, open++) {
    const char *pairs = in + header + run * padded_run(p) / 2 * vecs * VEC_BYTES;
    lane_totals totals = {0};
    *open = (segment){run, 0, 0};
    for (int64_t k = 0; k < p->run_depth; k += 4, pairs += 2 * vecs * VEC_BYTES) {
      weight_group g = read_group(vecs, pairs, k + 2 < p->run_depth);
      while (!add_group(vecs, &totals, &g)) {
        if (open->first == k) {
          const weight_group share = take_share(vecs, &g);
          weights = write_group(vecs, weights, &share);
        }
        *++open = (segment){run, k, k};
        totals = (lane_totals){0};
      }
      weights = write_group(vecs, weights, &g);
      open->last = k;
    }
  }
  list->count = open - list->segments;
  out = (char *)list + list_bytes(list->count);
  memcpy(out, scratch, weights - scratch);
  return out + (weights - scratch);
}

KERNEL(segment_matrix) {
  const ann_packing *p = task->parameters;
  char *matrix = row_at(task, 0, 0), *out = matrix + round_up(8 * (task->end_column + 1), VEC_BYTES);
  for (int64_t panel = 0; panel < task->end_column; panel++) {
    const int vecs = divide_up(panel_channels(p, panel), LANES);
    const char *in = panel_at(row_at(task, 1, 0), p, panel);
    ((int64_t *)matrix)[panel] = out - matrix;
    out = vecs == TILE_VECS ? segment_panel(TILE_VECS, p, out, in, task->scratch)
          : vecs == 1       ? segment_panel(1, p, out, in, task->scratch)
          : vecs == 2       ? segment_panel(2, p, out, in, task->scratch)
                            : segment_panel(TILE_VECS - 1, p, out, in, task->scratch);
  }
  ((int64_t *)matrix)[task->end_column] = out - matrix;
}
