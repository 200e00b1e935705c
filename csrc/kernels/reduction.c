// Reductions along the last axis, arg-min and arg-max, and softmax.
#include "extremes.h"

#define EACH_GROUP(in, out, input_size, output_size)                                                  \
  const ann_reduction p = *(const ann_reduction *)task->parameters;                                   \
  for (int64_t row = task->begin, group; row < task->end; row++)                                      \
    for (char *out = row_at(task, 0, row), *in = (group = 0, row_at(task, 1, row)); group < p.groups; \
         group++, in += (input_size), out += (output_size))

// The sum of stored values less the zero point. Floats are summed in pieces, to keep the error small.
INLINE float sum_of(ann_type type, const void *in, int64_t count, int32_t zero) {
  if (type != ANN_F32) {
    vi32 total = {0};
    int64_t i = 0;
    for (; i + LANES < count; i += LANES) total += load_integers(type, in, i);
    total += load_integers(type, in, i) & first_lanes(count - i);
    return (float)(FOLD(SUM, total) - (int32_t)count * zero);
  }
  vf32 total = {0};
  int64_t i = 0;
  while (i + BLOCK <= count) {
    vf32 piece[BLOCK_VECS] = {0};
    for (int blocks = 0; blocks < 256 && i + BLOCK <= count; blocks++, i += BLOCK) {
      EACH_VECTOR(v) piece[v] += load_steps(type, in, i + v * LANES, 0);
    }
    total += (piece[0] + piece[1]) + (piece[2] + piece[3]);
  }
  for (; i < count; i += LANES) total += choose(first_lanes(count - i), load_steps(type, in, i, 0), splat(0));
  return FOLD(SUM, total);
}

INLINE void reduce_as(ann_type type, ann_task *task) {
  const ann_reduction p = *(const ann_reduction *)task->parameters;
  const float sign = p.operation == ANN_MINIMUM ? -1 : 1;
  for (int64_t row = task->begin; row < task->end; row++) {
    const char *in = row_at(task, 1, row);
    for (int64_t first = 0; first < p.groups; first += BLOCK) {
      vf32 block[BLOCK_VECS] = {0};
      for (int64_t i = 0; i < MIN(BLOCK, p.groups - first); i++, in += p.length * size_of(type)) {
        const float value = p.operation == ANN_ADD
                                ? sum_of(type, in, p.length, p.input.zero)
                                : sign * greatest_of(type, in, p.length, sign) - (float)p.input.zero;
        STORE((float *)block + i, type == ANN_F32 ? value * p.result.scale : value);
      }
      store_block(type, row_at(task, 0, row), first, block, p.groups - first, p.result);
    }
  }
}

KERNEL(reduce) { FOR_REAL_TYPE(((const ann_reduction *)task->parameters)->input.type, reduce_as, task); }

// For bytes, a value and its reversed index share a lane, so that one maximum finds both.
INLINE int32_t first_extreme_byte(const q8 *in, int64_t count, int32_t flip) {
  vi32 best = splat_int(INT32_MIN), places = 0x7fffff - lane_numbers();
  int64_t i = 0;
  for (; i + LANES < count; i += LANES, places -= LANES)
    best = int_max(best, (load_q8(in + i) << 23 ^ flip) | places);
  best = int_max(best, choose_int(first_lanes(count - i), (load_q8(in + i) << 23 ^ flip) | places, best));
  return ~FOLD(int_max, best) & 0x7fffff;
}

INLINE int32_t first_extreme(ann_type type, const void *in, int64_t count, float sign) {
  if (type == ANN_Q8 && count <= 0x7fffff) return first_extreme_byte(in, count, sign < 0 ? ~0x7fffff : 0);
  const float best = sign * greatest_of(type, in, count, sign);
  vi32 first = splat_int(INT32_MAX);
  for (int64_t i = 0; i < count; i += LANES)
    first =
        int_min(first, (lane_numbers() + (int32_t)i) | ((load_steps(type, in, i, 0) != best) & INT32_MAX));
  const int32_t index = FOLD(int_min, first);
  return index < count ? index : 0;
}

INLINE void arg_extreme_as(ann_type type, ann_task *task) {
  EACH_GROUP(in, out, p.length * p.inner * size_of(type), p.inner * size_of(p.result.type)) {
    const float sign = p.operation == ANN_MINIMUM ? -1 : 1;
    for (int64_t lane = 0; lane < p.inner; lane += LANES) {
      vi32 places = {0};
      if (p.inner == 1) {
        places[0] = first_extreme(type, in, p.length, sign);
      } else {
        vf32 best = splat(-INFINITY);
        for (int64_t i = 0; i < p.length; i++) {
          const vf32 value = sign * load_steps(type, in, i * p.inner + lane, 0);
          places = choose_int(value > best, splat_int((int32_t)i), places);
          best = number_at_least(value, best);
        }
      }
      for (int64_t i = 0; i < MIN(LANES, p.inner - lane); i++) {
        if (p.result.type == ANN_I64) ((int64_t *)out)[lane + i] = places[i];
        if (p.result.type == ANN_I32) ((int32_t *)out)[lane + i] = places[i];
      }
    }
  }
}

KERNEL(arg_extreme) {
  FOR_REAL_TYPE(((const ann_reduction *)task->parameters)->input.type, arg_extreme_as, task);
}

// Fills `powers` and returns their sum. `beta` is the input's scale.
INLINE float raise_floats(float *powers, const float *in, int64_t count, float beta, float greatest) {
  vf32 total = {0};
  for (int64_t i = 0; i < count; i += LANES) {
    const vf32 exponent = (LOAD(vf32, in + i) - greatest) * beta;
    const vi32 counted = ~(exponent < -80) & first_lanes(count - i);
    const vf32 power = (vf32)((vi32)bounded_exp(exponent) & counted);
    STORE(powers + i, power);
    total += power;
  }
  return FOLD(SUM, total);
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

INLINE void softmax_as(ann_type type, ann_task *task) {
  float *powers = (float *)task->scratch;
  EACH_GROUP(in, out, p.length * size_of(type), p.length * size_of(type)) {
    const float greatest = type == ANN_F32 ? greatest_of(type, in, p.length, 1) : 0;
    const float total = type == ANN_F32 ? raise_floats(powers, (float *)in, p.length, p.input.scale, greatest)
                                        : raise_integers(type, powers, in, p.length, row_at(task, 2, 0));
    const bool logarithmic = type == ANN_F32 && p.operation == ANN_LOG;
    const float adjustment = logarithmic ? logf(total) : 1 / total;
    for (int64_t i = 0; i < p.length; i += BLOCK) {
      vf32 shares[BLOCK_VECS];
      EACH_VECTOR(v) {
        shares[v] = logarithmic ? load_steps(ANN_F32, in, i + v * LANES, 0) - greatest - adjustment
                                : load_steps(type == ANN_F32 ? ANN_F32 : ANN_I32, powers, i + v * LANES, 0) *
                                      adjustment;
      }
      store_block(type, out, i, shares, p.length - i, p.result);
    }
  }
}

// For float32, the operation ANN_LOG gives the logarithm of softmax.
KERNEL(softmax) { FOR_REAL_TYPE(((const ann_reduction *)task->parameters)->input.type, softmax_as, task); }
