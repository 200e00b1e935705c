// TensorFlow's non-maximum suppression, hard or soft. Each box that is kept meets all the others, a vector
// of them at a time, and those that it suppresses get a score of minus infinity.
#include "../parameters/indexing.h"
#include "functions.h"

enum { KEPT, BOXES, SCORES, IOU_THRESHOLD, SCORE_THRESHOLD, SIGMA, KEPT_SCORES, KEPT_COUNT };

typedef struct {
  vf32 low[2], high[2], score;
  vi32 index;
} candidates;

// Those that score enough, side by side. Gives the number of vectors.
static int64_t collect(const ann_task *task, candidates *all, float least) {
  const ann_suppression *p = task->parameters;
  const float *corners = row_at(task, BOXES, 0), *scores = row_at(task, SCORES, 0);
  int64_t count = 0;
  for (int32_t i = 0; i < p->boxes; i++, corners += 4) {
    if (!(scores[i] > least)) continue;
    candidates *c = &all[count / LANES];
    const int lane = count++ % LANES;
    if (!lane) *c = (candidates){.score = splat(-INFINITY)};
    c->score[lane] = scores[i], c->index[lane] = i;
    for (int axis = 0; axis < 2; axis++) {
      const int first = corners[axis] < corners[axis + 2] ? 0 : 2;
      c->low[axis][lane] = corners[axis + first], c->high[axis][lane] = corners[axis + 2 - first];
    }
  }
  return divide_up(count, LANES);
}

// The place of the first of the highest scores, or -1 if none is left.
static int32_t find_best(const candidates *all, int64_t vectors) {
  vf32 best = splat(-INFINITY);
  vi32 firsts = splat_int(-1), places = lane_numbers();
  for (int64_t v = 0; v < vectors; v++, places += LANES) {
    firsts = choose_int(all[v].score > best, places, firsts);
    best = at_least(all[v].score, best);
  }
  return FOLD(int_min, choose_int(best == FOLD(at_least, best), firsts, splat_int(INT32_MAX)));
}

// Intersection over union with one lane of `one`, or 0 where either box has no area.
INLINE vf32 overlaps(const candidates *many, const candidates *one, int lane) {
  vf32 areas = splat(1), area = splat(1), shared = splat(1);
  UNROLL for (int axis = 0; axis < 2; axis++) {
    const vf32 low = splat(one->low[axis][lane]), high = splat(one->high[axis][lane]);
    areas *= many->high[axis] - many->low[axis], area *= high - low;
    shared *= at_least(at_most(many->high[axis], high) - at_least(many->low[axis], low), splat(0));
  }
  return choose((areas > 0) & (area > 0), shared / (area + areas - shared), splat(0));
}

KERNEL(suppress_boxes) {
  const int64_t limit = ((const ann_suppression *)task->parameters)->limit;
  const float most = LOAD(float, row_at(task, IOU_THRESHOLD, 0)), sigma = LOAD(float, row_at(task, SIGMA, 0));
  const float least = LOAD(float, row_at(task, SCORE_THRESHOLD, 0)), decay = sigma ? -0.5f / sigma : 0;
  if (!(sigma >= 0)) refuse(task, 0);
  candidates *all = (candidates *)task->scratch;
  const int64_t vectors = collect(task, all, least);
  int32_t *kept = memset(row_at(task, KEPT, 0), 0, 4 * limit), count = 0;
  float *kept_scores = memset(row_at(task, KEPT_SCORES, 0), 0, 4 * limit);
  for (int32_t place; count < limit && (place = find_best(all, vectors)) >= 0; count++) {
    const candidates best = all[place / LANES];
    const int lane = place % LANES;
    kept[count] = best.index[lane], kept_scores[count] = best.score[lane];
    all[place / LANES].score[lane] = -INFINITY;
    for (candidates *c = all; c < all + vectors; c++) {
      const vf32 overlap = overlaps(c, &best, lane);
      const vf32 score = decay ? c->score * bounded_exp(decay * overlap * overlap) : c->score;
      c->score = choose((overlap < most) & (score > least), score, splat(-INFINITY));
    }
  }
  STORE(row_at(task, KEPT_COUNT, 0), count);
}
