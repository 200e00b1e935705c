// Reductions along the last axis, arg-min and arg-max, and softmax.
#include "extremes.h"
#include "groups.h"

INLINE vi32 sum_integers(ann_type type, const void *in, int64_t count) {
  vi32 total = {0};
  int64_t i = 0;
  // Bytes are added as 16-bit pairs, in pieces that cannot overflow.
  while (type == ANN_Q8 && i + BLOCK <= count) {
    vi16 piece = {0};
    for (const int64_t end = MIN(count, i + 64 * BLOCK); i + BLOCK <= end; i += BLOCK)
      piece += widen_bytes((const q8 *)in + i) + widen_bytes((const q8 *)in + i + BLOCK / 2);
    total += ((vi32)piece << 16 >> 16) + ((vi32)piece >> 16);
  }
  for (; i + LANES < count; i += LANES) total += load_integers(type, in, i);
  return total + (load_integers(type, in, i) & first_lanes(count - i));
}

// In pieces, to keep the error small.
INLINE vf32 sum_floats(const float *in, int64_t count) {
  vf32 total = {0};
  int64_t i = 0;
  while (i + BLOCK <= count) {
    vf32 piece[BLOCK_VECS] = {0};
    for (const int64_t end = MIN(count, i + 256 * BLOCK); i + BLOCK <= end; i += BLOCK) {
      EACH_VECTOR(v) piece[v] += LOAD(vf32, in + i + v * LANES);
    }
    total += (piece[0] + piece[1]) + (piece[2] + piece[3]);
  }
  for (; i + LANES <= count; i += LANES) total += LOAD(vf32, in + i);
  return total + choose(first_lanes(count - i), LOAD(vf32, in + i), splat(0));
}

// Reduces up to LANES groups, one to each lane, giving steps from the zero point.
INLINE vf32 reduce_groups(ann_type type, const ann_reduction *p, const char *in, int64_t count) {
  const float sign = p->operation == ANN_MINIMUM ? -1 : 1;
  vf32 floats[LANES];
  vi32 integers[LANES];
  for (int i = 0; i < LANES; i++, in += p->length * size_of(type)) {
    if (p->operation != ANN_ADD) {
      floats[i] = i < count ? greatest_lanes(type, in, p->length, sign, true) : splat(0);
    } else if (type == ANN_F32) {
      floats[i] = i < count ? sum_floats((const float *)in, p->length) : splat(0);
    } else {
      integers[i] = i < count ? sum_integers(type, in, p->length) : splat_int(0);
    }
  }
  if (p->operation != ANN_ADD) return sign * FOLD_EACH(maximum, floats) - (float)p->input.zero;
  if (type == ANN_F32) return FOLD_EACH(SUM, floats) * p->result.scale;
  return to_float(FOLD_EACH(SUM, integers) - (int32_t)p->length * p->input.zero);
}

INLINE void reduce_as(ann_type type, ann_task *task) {
  const ann_reduction p = *(const ann_reduction *)task->parameters;
  const groups mine = groups_of(task);
  for (int64_t row = task->begin; row < task->end; row++)
    for (int64_t first = mine.begin; first < mine.end; first += BLOCK) {
      vf32 block[BLOCK_VECS] = {0};
      for (int64_t v = 0, group = first; v < BLOCK_VECS && group < mine.end; v++, group += LANES) {
        const char *in = (const char *)row_at(task, 1, row) + group * p.length * size_of(type);
        block[v] = reduce_groups(type, &p, in, mine.end - group);
      }
      store_block(type, row_at(task, 0, row), first, block, mine.end - first, p.result);
    }
}

KERNEL(reduce) { FOR_REAL_TYPE(((const ann_reduction *)task->parameters)->input.type, reduce_as, task); }

// In short groups of bytes, a value and its reversed index share a lane, so that one maximum finds both.
enum { INDEX_BITS = 23, INDEX_MASK = (1 << INDEX_BITS) - 1, SHORT_GROUP = 128 };

INLINE vi32 first_extreme_bytes(const q8 *in, int64_t length, int64_t count, bool least) {
  const q8 *group[LANES];
  vi32 best[LANES], places = (least ? -1 : INDEX_MASK) - lane_numbers();
  UNROLL for (int g = 0; g < LANES; g++)
    group[g] = in + MIN(g, count - 1) * length, best[g] = splat_int(INT32_MIN);
  int64_t i = 0;
  for (; i + LANES < length; i += LANES, places -= LANES) {
    UNROLL for (int g = 0; g < LANES; g++)
      best[g] = int_max(best[g], load_q8(group[g] + i) << INDEX_BITS ^ places);
  }
  const vi32 ceiling = first_lanes(length - i) ^ INT32_MIN;
  UNROLL for (int g = 0; g < LANES; g++) {
    best[g] = int_max(best[g], int_min(load_q8(group[g] + i) << INDEX_BITS ^ places, ceiling));
  }
  return ~FOLD_EACH(int_max, best) & INDEX_MASK;
}

// Of up to LANES groups, one to each lane. NaN is both the greatest and the least.
INLINE vi32 first_extremes(ann_type type, const char *in, int64_t length, int64_t count, float sign) {
  if (type == ANN_Q8 && length <= SHORT_GROUP)
    return first_extreme_bytes((const q8 *)in, length, count, sign < 0);
  vf32 lanes[LANES] = {0};
  vi32 firsts[LANES] = {0};
  count = MIN(count, LANES);
  for (int g = 0; g < count; g++)
    lanes[g] = greatest_lanes(type, in + g * length * size_of(type), length, sign, true);
  const vf32 best = sign * FOLD_EACH(maximum, lanes);
  for (int g = 0; g < count; g++, in += length * size_of(type)) {
    if (type == ANN_Q8) {
      firsts[g] = splat_int((const char *)memchr(in, (int32_t)best[g], length) - in);
      continue;
    }
    vi32 first = splat_int(INT32_MAX), places = lane_numbers();
    for (int64_t i = 0; i < length; i += LANES, places += LANES) {
      const vf32 value = load_steps(type, in, i, 0);
      const vi32 differs = best[g] == best[g] ? value != best[g] : value == value;
      first = int_min(first, places | (differs & INT32_MAX));
    }
    firsts[g] = first;
  }
  return FOLD_EACH(int_min, firsts);
}

// Of LANES neighbouring columns.
INLINE vi32 first_extremes_down(ann_type type, const char *in, int64_t length, int64_t inner, float sign) {
  vi32 places = {0};
  vf32 best = splat(-INFINITY);
  for (int32_t i = 0; i < length; i++) {
    const vf32 value = sign * load_steps(type, in, i * inner, 0);
    const vi32 wins = type == ANN_F32 ? ~(value <= best) & (best == best) : value > best;
    places = choose_int(wins, splat_int(i), places);
    best = type == ANN_F32 ? maximum(best, value) : at_least(best, value);
  }
  return places;
}

INLINE void store_places(ann_type type, char *out, int64_t i, vi32 places, int64_t count) {
  const vwide wide = __builtin_convertvector(places, vwide);
  if (type == ANN_I32) store_up_to(out + 4 * i, (vq8)places, 4 * count);
  UNROLL for (int half = 0; half < 2 * VEC_BYTES; half += VEC_BYTES) {
    if (type == ANN_I64)
      store_up_to(out + 8 * i + half, LOAD(vq8, (const char *)&wide + half), 8 * count - half);
  }
}

INLINE void arg_extreme_as(ann_type type, ann_task *task) {
  const ann_reduction p = *(const ann_reduction *)task->parameters;
  const groups mine = groups_of(task);
  const float sign = p.operation == ANN_MINIMUM ? -1 : 1;
  for (int64_t row = task->begin; row < task->end; row++) {
    char *out = row_at(task, 0, row);
    const char *start = row_at(task, 1, row);
    for (int64_t group = mine.begin; group < mine.end; group += p.inner == 1 ? LANES : 1) {
      const char *in = start + group * p.length * p.inner * size_of(type);
      if (p.inner == 1) {
        store_places(p.result.type, out, group, first_extremes(type, in, p.length, mine.end - group, sign),
                     mine.end - group);
        continue;
      }
      for (int64_t column = 0; column < p.inner; column += LANES) {
        const vi32 places = first_extremes_down(type, in + column * size_of(type), p.length, p.inner, sign);
        store_places(p.result.type, out, group * p.inner + column, places, p.inner - column);
      }
    }
  }
}

KERNEL(arg_extreme) {
  FOR_REAL_TYPE(((const ann_reduction *)task->parameters)->input.type, arg_extreme_as, task);
}

// The exponential of what is at most 0, flushed to 0 well before it could turn subnormal.
INLINE vf32 softmax_power(vf32 exponent) {
  vf32 power;
  const vf32 rest = split_exp(at_least(exponent, splat(-81)), &power);
  return (vf32)((vi32)multiply_add(power, rest, power) & ~(exponent < -80));
}

// Fills `powers` and returns their sum. `beta` is the input's scale.
INLINE float raise_floats(float *powers, const float *in, int64_t count, float beta, float greatest) {
  vf32 total = {0};
  int64_t i = 0;
  for (; i + LANES < count; i += LANES) {
    const vf32 power = softmax_power((LOAD(vf32, in + i) - greatest) * beta);
    STORE(powers + i, power);
    total += power;
  }
  const vf32 last = softmax_power((LOAD(vf32, in + i) - greatest) * beta);
  STORE(powers + i, last);
  return FOLD(SUM, total + choose(first_lanes(count - i), last, splat(0)));
}

INLINE float raise_integers(ann_type type, float *powers, const void *in, int64_t count,
                            const int32_t *table) {
  const int32_t *origin = table + (int32_t)greatest_of(type, in, count, 1);
  int64_t total = 0;
  for (int64_t i = 0; i < count; i++) {
    const int32_t power = origin[-(type == ANN_Q8 ? ((const q8 *)in)[i] : ((const int16_t *)in)[i])];
    STORE(powers + i, power);
    total += power;
  }
  return (float)total;
}

INLINE void softmax_group(ann_type type, const ann_task *task, const ann_reduction *p, char *out,
                          const char *in) {
  float *powers = (float *)task->scratch;
  const float greatest = type == ANN_F32 ? greatest_of(type, in, p->length, 1) : 0;
  const float total = type == ANN_F32
                          ? raise_floats(powers, (const float *)in, p->length, p->input.scale, greatest)
                          : raise_integers(type, powers, in, p->length, row_at(task, 2, 0));
  if (type == ANN_F32) {
    const bool is_log = p->operation == ANN_LOG;
    const float adjustment = is_log ? logf(total) : 1 / total;
    for (int64_t i = 0; i < p->length; i += LANES) {
      const vf32 share =
          is_log ? LOAD(vf32, in + 4 * i) - greatest - adjustment : LOAD(vf32, powers + i) * adjustment;
      store_up_to(out + 4 * i, (vq8)share, 4 * (p->length - i));
    }
    return;
  }
  for (int64_t i = 0; i < p->length; i += BLOCK) {
    vf32 shares[BLOCK_VECS];
    EACH_VECTOR(v) shares[v] = load_steps(ANN_I32, powers, i + v * LANES, 0) * (1 / total);
    store_block(type, out, i, shares, p->length - i, p->result);
  }
}

INLINE void softmax_as(ann_type type, ann_task *task) {
  const ann_reduction p = *(const ann_reduction *)task->parameters;
  const groups mine = groups_of(task);
  for (int64_t row = task->begin; row < task->end; row++) {
    char *out = row_at(task, 0, row);
    const char *in = row_at(task, 1, row);
    for (int64_t group = mine.begin, bytes = p.length * size_of(type); group < mine.end; group++)
      softmax_group(type, task, &p, out + group * bytes, in + group * bytes);
  }
}

// For float32, the operation ANN_LOG gives the logarithm of softmax.
KERNEL(softmax) { FOR_REAL_TYPE(((const ann_reduction *)task->parameters)->input.type, softmax_as, task); }
