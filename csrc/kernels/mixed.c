// The steps around an 8-bit weighted sum that let it serve 16-bit and float inputs.
#include "functions.h"
#include "runs.h"

// x = 256 high + low, with the high byte signed and the low one not.
KERNEL(split_bytes) {
  EACH_RUN(r, 1, 1)
    EACH_BLOCK(r, {
      vi32 parts[BLOCK_VECS];
      EACH_VECTOR(v) {
        const vi32 x = load_integers(ANN_Q16, r.in[0], i + v * LANES);
        parts[v] = p.operation == ANN_MAXIMUM ? x >> 8 : x & 255;
      }
      store_up_to(r.out + i, narrow(parts[0], parts[1], parts[2], parts[3], p.result.zero), count);
    });
}

// The total fits a float64 exactly, so it is rounded only once, to float32. Compilers vectorize the plain
// loop better than they convert vectors.
INLINE void join_parts(int parts, ann_task *task) {
  const double *bias = row_at(task, 1 + parts, 0);
  const float *scales = row_at(task, 2 + parts, 0);
  EACH_RUN(r, parts, 2) {
    const int32_t *high = (const int32_t *)r.in[0], *low = (const int32_t *)r.in[parts - 1];
    EACH_BLOCK(r, {
      float totals[BLOCK];
      for (int j = 0; j < BLOCK; j++)
        totals[j] = (float)((parts == 2 ? high[i + j] * 256.0 + low[i + j] : low[i + j]) + bias[i + j]);
      vf32 steps[BLOCK_VECS];
      EACH_VECTOR(v) steps[v] = LOAD(vf32, totals + v * LANES) * LOAD(vf32, scales + i + v * LANES);
      store_block(ANN_Q16, r.out, i, steps, count, p.result);
    });
  }
}

KERNEL(join_sums) {
  ((const ann_elementwise *)task->parameters)->operation == ANN_IDENTITY ? join_parts(1, task)
                                                                         : join_parts(2, task);
}

// With zero, and without NaN.
INLINE void find_range(const float *in, int64_t count, float *low, float *high) {
  vf32 fall = {0}, rise = {0};
  int64_t i = 0;
  for (; i + BLOCK <= count; i += BLOCK) {
    vf32 block_fall = {0}, block_rise = {0};
    EACH_VECTOR(v) {
      const vf32 x = LOAD(vf32, in + i + v * LANES);
      block_fall = number_at_least(-x, block_fall), block_rise = number_at_least(x, block_rise);
    }
    fall = at_least(fall, block_fall), rise = at_least(rise, block_rise);
  }
  for (; i < count; i += LANES) {
    const vf32 x = (vf32)(LOAD(vi32, in + i) & first_lanes(count - i));
    fall = number_at_least(-x, fall), rise = number_at_least(x, rise);
  }
  *low = -FOLD(at_least, fall), *high = FOLD(at_least, rise);
}

// Each row gets the 256 steps that span its values and zero.
KERNEL(quantize_rows) {
  const ann_reduction p = *(const ann_reduction *)task->parameters;
  for (int64_t row = task->begin; row < task->end; row++) {
    const float *in = row_at(task, 1, row);
    void *out = row_at(task, 0, row);
    float low, high;
    find_range(in, p.length, &low, &high);
    const float span = (high - low) / 255, step = span > 0 ? span : 1;
    const float lowest = at_most(number_at_least(nearest_whole(splat(low / step)), splat(-255)), splat(0))[0];
    const ann_result bytes = {ANN_Q8, 1, lowest, lowest + 255, LEAST_BYTE - (int32_t)lowest};
    STORE(row_at(task, 2, row), ((ann_encoding){ANN_Q8, step, bytes.zero}));
    for (int64_t i = 0; i < p.length; i += BLOCK) {
      vf32 steps[BLOCK_VECS];
      EACH_VECTOR(v) steps[v] = LOAD(vf32, in + i + v * LANES) / step;
      if (p.result.type == ANN_Q8) {
        store_block(ANN_Q8, out, i, steps, p.length - i, bytes);
      } else {
        EACH_VECTOR(v) steps[v] = (bounded(steps[v], bytes.low, bytes.high) + 0x1.8p23f - 0x1.8p23f) * step;
        store_block(ANN_F32, out, i, steps, p.length - i, p.result);
      }
    }
  }
}

KERNEL(scale_sums) {
  const float *bias = row_at(task, 2, 0), *scales = row_at(task, 3, 0);
  const int32_t *weight_sums = row_at(task, 4, 0);
  EACH_RUN(r, 1, sizeof(float)) {
    const ann_encoding input = LOAD(ann_encoding, row_at(task, 5, row));
    EACH_BLOCK(r, {
      vf32 values[BLOCK_VECS];
      EACH_VECTOR(v) {
        const int64_t at = i + v * LANES;
        const vi32 sums = load_integers(ANN_I32, r.in[0], at) - input.zero * LOAD(vi32, weight_sums + at);
        values[v] =
            multiply_add(to_float(sums), input.scale * LOAD(vf32, scales + at), LOAD(vf32, bias + at));
      }
      store_block(ANN_F32, r.out, i, values, count, p.result);
    });
  }
}
