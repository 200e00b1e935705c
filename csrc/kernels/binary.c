// Functions of two real tensors, with broadcasting. Quantized ones compute on real values, in float32.
#include "functions.h"
#include "runs.h"

INLINE vf32 apply(ann_type type, ann_operation operation, vf32 a, vf32 b) {
  switch (operation) {
    case ANN_ADD: return a + b;
    case ANN_SUB: return a - b;
    case ANN_MUL: return a * b;
    case ANN_DIV: return a / b;
    case ANN_MAXIMUM: return type == ANN_F32 ? maximum(a, b) : at_least(a, b);
    case ANN_MINIMUM: return type == ANN_F32 ? minimum(a, b) : at_most(a, b);
    case ANN_SQDIFF: return (a - b) * (a - b);
    case ANN_PRELU: return at_least(a, splat(0)) + at_most(a, splat(0)) * b;
    case ANN_FLOORDIV: return round_down(a / b);
    case ANN_GATE: return a / (1 + bounded_exp(-b));
    default: return raised(a, b);
  }
}

// Only arithmetic takes a fused clamp.
INLINE vf32 finish(ann_operation operation, vf32 a, vf32 b, ann_result result) {
  const vf32 value = apply(ANN_F32, operation, a, b);
  return operation == ANN_GATE || operation == ANN_PRELU ? value : bounded(value, result.low, result.high);
}

// Floats need no narrowing, so they go a vector at a time, which suits short runs too.
INLINE void combine_floats(ann_operation operation, bool a_repeats, bool b_repeats, ann_task *task) {
  EACH_RUN(r, 2, sizeof(float)) {
    const vf32 a = splat(LOAD(float, r.in[0])), b = splat(LOAD(float, r.in[1]));
#define RESULT(i) \
  finish(operation, a_repeats ? a : LOAD(vf32, r.in[0] + i), b_repeats ? b : LOAD(vf32, r.in[1] + i), p.result)
    int64_t i = 4 * r.begin;
    for (; i + 2 * VEC_BYTES <= 4 * r.end; i += 2 * VEC_BYTES) {
      UNROLL for (int v = 0; v < 2; v++) STORE(r.out + i + v * VEC_BYTES, RESULT(i + v * VEC_BYTES));
    }
    for (; i < 4 * r.end; i += VEC_BYTES) store_up_to(r.out + i, (vq8)RESULT(i), 4 * r.end - i);
#undef RESULT
  }
}

INLINE void combine(ann_type type, ann_operation operation, ann_task *task) {
  const ann_argument *arguments = ((const ann_elementwise *)task->parameters)->arguments;
  if (type == ANN_F32) {
    arguments[0].repeats   ? combine_floats(operation, true, arguments[1].repeats, task)
    : arguments[1].repeats ? combine_floats(operation, false, true, task)
                           : combine_floats(operation, false, false, task);
    return;
  }
  EACH_RUN(r, 2, size_of(type))
    EACH_BLOCK(r, {
      vf32 a[BLOCK_VECS], b[BLOCK_VECS];
      load_argument(type, a, r.in[0], i, &p.arguments[0]);
      load_argument(type, b, r.in[1], i, &p.arguments[1]);
      EACH_VECTOR(v) a[v] = apply(type, operation, a[v], b[v]);
      store_block(type, r.out, i, a, count, p.result);
    });
}

KERNEL(binary) {
  const ann_elementwise *p = task->parameters;
#define CASE(name) \
  case ANN_##name: FOR_REAL_TYPE(p->result.type, combine, ANN_##name, task); break;
  switch (p->operation) {
    CASE(ADD) CASE(SUB) CASE(MUL) CASE(DIV) CASE(MAXIMUM) CASE(MINIMUM) CASE(SQDIFF) CASE(PRELU)
    case ANN_FLOORDIV: combine(ANN_F32, ANN_FLOORDIV, task); break;
    case ANN_GATE: combine(ANN_F32, ANN_GATE, task); break;
    default: combine(ANN_F32, ANN_POWER, task);
  }
#undef CASE
}

INLINE void add_runs(bool a_repeats, bool b_repeats, ann_task *task) {
  EACH_RUN(r, 2, 1) {
    const q8 *a = (const q8 *)r.in[0], *b = (const q8 *)r.in[1];
    const vi32 bias = splat_int(p.sum.bias + a_repeats * *a * p.sum.first + b_repeats * *b * p.sum.second);
    EACH_BLOCK(r, {
      vi32 steps[BLOCK_VECS];
      EACH_VECTOR(v) {
        steps[v] = a_repeats ? bias : bias + load_q8(a + i + v * LANES) * p.sum.first;
        if (!b_repeats) steps[v] += load_q8(b + i + v * LANES) * p.sum.second;
        steps[v] >>= splat_int(p.sum.shift);
      }
      const vq8 bytes = narrow(steps[0], steps[1], steps[2], steps[3], p.result.zero);
      store_up_to(r.out + i, clamped_bytes(bytes, p.result), count);
    });
  }
}

// Sums and differences of bytes are the exception: they are in fixed point.
KERNEL(add_bytes) {
  const ann_argument *arguments = ((const ann_elementwise *)task->parameters)->arguments;
  arguments[0].repeats   ? add_runs(true, arguments[1].repeats, task)
  : arguments[1].repeats ? add_runs(false, true, task)
                         : add_runs(false, false, task);
}
