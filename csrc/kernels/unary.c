// Functions of one tensor: float32 ones, conversions, and tables for everything quantized.
#include "functions.h"
#include "runs.h"

INLINE vf32 apply(ann_operation operation, vf32 x) {
  switch (operation) {
    case ANN_ABS: return magnitude(x);
    case ANN_NEG: return -x;
    case ANN_SQUARE: return x * x;
    case ANN_SQRT: return square_root(x);
    case ANN_RSQRT: return 1 / square_root(x);
    case ANN_EXP: return exponential(x);
    case ANN_LOG: return logarithm(x);
    case ANN_SIN: return sine(x, 0);
    case ANN_COS: return sine(x, 0.5f);
    case ANN_FLOOR: return round_down(x);
    case ANN_CEIL: return -round_down(-x);
    case ANN_ROUND: return nearest_whole(x);
    case ANN_SIGN: return choose(magnitude(x) > 0, with_sign_of(x, splat(1)), x);
    case ANN_SIGMOID: return sigmoid(x);
    case ANN_TANH: return hyperbolic_tangent(x);
    case ANN_HARDSWISH: return x * bounded(multiply_add(x, splat(1 / 6.f), splat(0.5f)), 0, 1);
    case ANN_ELU: return choose(x < 0, exp_less_one(x), x);
    case ANN_GELU: return gelu(x);
    case ANN_GELUTANH: return x * sigmoid(x * multiply_add(x * x, splat(0.0713548163f), splat(1.59576912f)));
    default: return x;
  }
}

INLINE void map_floats(ann_operation operation, ann_task *task) {
  EACH_RUN(r, 1, sizeof(float)) {
    int64_t i = 4 * r.begin;
    for (; i + VEC_BYTES <= 4 * r.end; i += VEC_BYTES)
      STORE(r.out + i, apply(operation, LOAD(vf32, r.in[0] + i)));
    // What lies past the end must not steer the functions that look at all lanes.
    const vf32 last = choose(first_lanes(r.end - i / 4), LOAD(vf32, r.in[0] + i), splat(1));
    if (i < 4 * r.end) store_first(r.out + i, (vq8)apply(operation, last), 4 * r.end - i);
  }
}

KERNEL(unary) {
#define CASE(name) \
  case ANN_##name: map_floats(ANN_##name, task); break;
  switch (((const ann_elementwise *)task->parameters)->operation) {
    // clang-format off
    CASE(ABS) CASE(NEG) CASE(SQUARE) CASE(SQRT) CASE(RSQRT) CASE(EXP) CASE(LOG) CASE(SIN) CASE(COS)
    CASE(FLOOR) CASE(CEIL) CASE(ROUND) CASE(SIGN)
    CASE(SIGMOID) CASE(TANH) CASE(HARDSWISH) CASE(ELU) CASE(GELU) CASE(GELUTANH)
    default: break;
      // clang-format on
  }
}

INLINE void convert_between(ann_type from, ann_type to, ann_task *task) {
  EACH_RUN(r, 1, size_of(to))
    EACH_BLOCK(r, {
      vf32 values[BLOCK_VECS];
      EACH_VECTOR(v) values[v] = load_real(from, r.in[0], i + v * LANES, p.arguments[0].encoding);
      store_block(to, r.out, i, values, count, p.result);
    });
}

// Between float32 and another type, between two quantized types, or a clamp within one type. An int64
// may also be a sum of 16-bit steps.
KERNEL(convert) {
  const ann_elementwise *p = task->parameters;
  const ann_type from = p->arguments[0].encoding.type, to = p->result.type;
  if (from == ANN_F16) {
    convert_between(ANN_F16, ANN_F32, task);
  } else if (from == ANN_I32) {
    convert_between(ANN_I32, ANN_F32, task);
  } else if (from == ANN_I64) {
    to == ANN_F32 ? convert_between(ANN_I64, ANN_F32, task) : convert_between(ANN_I64, ANN_Q16, task);
  } else if (to == ANN_F16) {
    convert_between(ANN_F32, ANN_F16, task);
  } else if (to == ANN_F32) {
    FOR_REAL_TYPE(from, convert_between, ANN_F32, task);
  } else if (to == ANN_Q8) {
    FOR_REAL_TYPE(from, convert_between, ANN_Q8, task);
  } else {
    FOR_REAL_TYPE(from, convert_between, ANN_Q16, task);
  }
}

// The table is indexed by the stored bits, read as unsigned.
KERNEL(table) {
  const int64_t size = ((const ann_elementwise *)task->parameters)->element_bytes;
  EACH_RUN(r, 2, size) {
    if (size == 1) {
      for (int64_t i = r.begin; i < r.end; i += VEC_BYTES)
        store_up_to(r.out + i, look_up(LOAD(vq8, r.in[0] + i), (const q8 *)r.in[1]), r.end - i);
    } else {
      for (int64_t i = r.begin; i < r.end; i++)
        ((int16_t *)r.out)[i] = ((const int16_t *)r.in[1])[((const uint16_t *)r.in[0])[i]];
    }
  }
}

// For bytes whose table is only a clamp, as after a ReLu.
KERNEL(clamp_bytes) {
  EACH_RUN(r, 1, 1)
    EACH_BLOCK(r, store_up_to(r.out + i, clamped_bytes(LOAD(vq8, r.in[0] + i), p.result), count));
}
