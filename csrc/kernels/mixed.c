// The steps around an 8-bit weighted sum that let it serve 16-bit and float inputs.
#include "extremes.h"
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

// The total fits a float64 exactly, so it is rounded only once, to float32.
KERNEL(join_sums) {
  typedef VECTOR(double, 2 * VEC_BYTES) vf64;
  const double *bias = row_at(task, 3, 0);
  const float *scales = row_at(task, 4, 0);
  EACH_RUN(r, 2, 2)
    EACH_BLOCK(r, {
      vf32 steps[BLOCK_VECS];
      EACH_VECTOR(v) {
        const int64_t at = i + v * LANES;
        const vf64 high = __builtin_convertvector(load_integers(ANN_I32, r.in[0], at), vf64);
        const vf64 low = __builtin_convertvector(load_integers(ANN_I32, r.in[1], at), vf64);
        steps[v] =
            __builtin_convertvector(high * 256 + low + LOAD(vf64, bias + at), vf32) * LOAD(vf32, scales + at);
      }
      store_block(ANN_Q16, r.out, i, steps, count, p.result);
    });
}

// Each row gets the 256 steps that span its values and zero.
KERNEL(quantize_rows) {
  const ann_reduction *p = task->parameters;
  for (int64_t row = task->begin; row < task->end; row++) {
    const float *in = row_at(task, 1, row);
    const float low = -MAX(greatest_of(ANN_F32, in, p->length, -1), 0),
                high = MAX(greatest_of(ANN_F32, in, p->length, 1), 0);
    const float span = (high - low) / 255, step = span > 0 ? span : 1;
    const float lowest = at_most(number_at_least(nearest_whole(splat(low / step)), splat(-255)), splat(0))[0];
    const ann_result bytes = {ANN_Q8, 1, lowest, lowest + 255, LEAST_BYTE - (int32_t)lowest};
    STORE(row_at(task, 2, row), ((ann_encoding){ANN_Q8, step, bytes.zero}));
    for (int64_t i = 0; i < p->length; i += BLOCK) {
      vf32 steps[BLOCK_VECS];
      EACH_VECTOR(v) steps[v] = LOAD(vf32, in + i + v * LANES) / step;
      if (p->result.type == ANN_Q8) {
        store_block(ANN_Q8, row_at(task, 0, row), i, steps, p->length - i, bytes);
      } else {
        EACH_VECTOR(v) steps[v] = bounded(nearest_whole(steps[v]), bytes.low, bytes.high) * step;
        store_block(ANN_F32, row_at(task, 0, row), i, steps, p->length - i, p->result);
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
