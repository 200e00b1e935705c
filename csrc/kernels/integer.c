// Arithmetic on stored integers, and casts that give them.
#include "runs.h"
#include "stored.h"

// A float64 quotient of 32-bit integers truncates to the exact one.
INLINE vi32 divide_words(vi32 a, vi32 b) {
  typedef VECTOR(double, 2 * VEC_BYTES) vf64;
  return __builtin_convertvector(__builtin_convertvector(a, vf64) / __builtin_convertvector(b, vf64), vi32);
}

// Towards zero, by neither 0 nor -1. Most 64-bit values would fit in 32 bits, which divide much faster.
INLINE vq8 truncated_quotient(ann_type type, vq8 a, vq8 b) {
  if (type == ANN_I32) return (vq8)divide_words((vi32)a, (vi32)b);
  const vi64 x = (vi64)a, y = (vi64)b, high = (vi64){0} + ~(int64_t)UINT32_MAX;
  if (any_lane((vi32)((((x - INT32_MIN) | (y - INT32_MIN)) & high) != 0))) return (vq8)(x / y);
  const vi64 low = (vi64)divide_words((vi32)a, (vi32)(y | high)) & ~high;
  return (vq8)((low ^ 0x80000000) - 0x80000000);
}

INLINE vq8 divided(ann_type type, ann_operation operation, vq8 a, vq8 b) {
  const vq8 zero = {0}, negates = LANEWISE(type, b, ==, ~zero);
  const vq8 divisor = choose_bits(negates | LANEWISE(type, b, ==, zero), LANEWISE(type, zero, -, ~zero), b);
  const vq8 quotient = choose_bits(negates, LANEWISE(type, zero, -, a), truncated_quotient(type, a, divisor));
  const vq8 product = LANEWISE(type, quotient, *, b), rest = LANEWISE(type, a, -, product);
  const vq8 rounded_up = LANEWISE(type, rest, !=, zero) & LANEWISE(type, rest ^ b, <, zero);
  return operation == ANN_DIV        ? quotient
         : operation == ANN_FLOORDIV ? LANEWISE(type, quotient, +, rounded_up)
                                     : LANEWISE(type, rest, +, rounded_up & b);
}

INLINE bool divides(ann_operation operation) {
  return operation == ANN_DIV || operation == ANN_FLOORDIV || operation == ANN_FLOORMOD;
}

INLINE vq8 apply(ann_type type, ann_operation operation, vq8 a, vq8 b) {
  const vq8 difference = LANEWISE(type, a, -, b);
  return divides(operation)        ? divided(type, operation, a, b)
         : operation == ANN_SUB    ? difference
         : operation == ANN_SQDIFF ? LANEWISE(type, difference, *, difference)
                                   : combined(type, operation, a, b);
}

INLINE void combine(ann_type type, ann_operation operation, ann_task *task) {
  const int size = size_of(type), count = VEC_BYTES / size;
  if (size < 4 && operation != ANN_ADD && operation != ANN_MAXIMUM && operation != ANN_MINIMUM) return;
  vi32 zeros = {0};
  EACH_RUN(r, 2, size) {
    const vq8 first[] = {repeated(size, r.in[0]), repeated(size, r.in[1])};
#define ARGUMENT(k) (p.arguments[k].repeats ? first[k] : LOAD(vq8, r.in[k] + i * size))
    int64_t i = r.begin;
    for (; !divides(operation) && i + count <= r.end; i += count)
      STORE(r.out + i * size, apply(type, operation, ARGUMENT(0), ARGUMENT(1)));
    for (; i < r.end; i += count) {
      const vq8 a = ARGUMENT(0), b = ARGUMENT(1);
      if (divides(operation))
        zeros |= (vi32)LANEWISE(type, b, ==, (vq8){0}) & first_lanes((r.end - i) * size / 4);
      store_up_to(r.out + i * size, apply(type, operation, a, b), (r.end - i) * size);
    }
#undef ARGUMENT
  }
  if (any_lane(zeros)) refuse(task, 0);
}

// Types of under 32 bits have only the sum, the maximum and the minimum.
KERNEL(integer_binary) {
  const ann_elementwise *p = task->parameters;
#define CASE(name) \
  case ANN_##name: FOR_INTEGER_TYPE(p->arguments[0].encoding.type, combine, ANN_##name, task); break;
  switch (p->operation) {
    // clang-format off
    CASE(ADD) CASE(SUB) CASE(MUL) CASE(DIV) CASE(MAXIMUM) CASE(MINIMUM) CASE(SQDIFF)
    CASE(FLOORDIV) CASE(FLOORMOD)
    default: break;
      // clang-format on
  }
}

INLINE void clamp_as(ann_type type, ann_task *task) {
  const int size = size_of(type);
  EACH_RUN(r, 3, size) {
    const vq8 low = repeated(size, r.in[1]), high = repeated(size, r.in[2]);
    for (int64_t i = r.begin * size, end = r.end * size; i < end; i += VEC_BYTES) {
      const vq8 floored = extreme(type, false, LOAD(vq8, r.in[0] + i), low);
      store_up_to(r.out + i, extreme(type, true, floored, high), end - i);
    }
  }
}

// The bounds are two more operands, of one element each.
KERNEL(clamp_integers) {
  FOR_INTEGER_TYPE(((const ann_elementwise *)task->parameters)->arguments[0].encoding.type, clamp_as, task);
}

// Floats are truncated, and those out of range give INT32_MIN.
INLINE vi32 load_whole(ann_type type, const char *in, int64_t i, int32_t zero) {
  if (type == ANN_I64) return __builtin_convertvector(LOAD(vwide, in + 8 * i), vi32);
  if (type != ANN_F32) return load_integers(type, in, i) - zero;
  const vf32 x = LOAD(vf32, in + 4 * i);
  return __builtin_convertvector(choose(magnitude(x) < 0x1p31f, x, splat(-0x1p31f)), vi32);
}

INLINE void cast_between(ann_type from, ann_type to, ann_task *task) {
  EACH_RUN(r, 1, size_of(to))
    EACH_BLOCK(r, {
      vi32 values[BLOCK_VECS];
      char block[BLOCK * 8];
      EACH_VECTOR(v) {
        values[v] = load_whole(from, r.in[0], i + v * LANES, p.arguments[0].encoding.zero) + p.result.zero;
        if (to == ANN_I64) STORE(block + 8 * v * LANES, __builtin_convertvector(values[v], vwide));
        if (to == ANN_I32) STORE(block + 4 * v * LANES, values[v]);
        if (to == ANN_Q16 && v % 2) STORE(block + v / 2 * VEC_BYTES, low_halves(values[v & ~1], values[v]));
        if (to == ANN_Q8) values[v] = ((values[v] - LEAST_BYTE) & 255) + LEAST_BYTE;
      }
      if (to == ANN_Q8) STORE(block, narrow(values[0], values[1], values[2], values[3], 0));
      for (int64_t done = 0; done < BLOCK * size_of(to); done += VEC_BYTES)
        store_up_to(r.out + i * size_of(to) + done, LOAD(vq8, block + done), count * size_of(to) - done);
    });
}

INLINE void cast_to(ann_type to, ann_type from, ann_task *task) {
  from == ANN_I64   ? cast_between(ANN_I64, to, task)
  : from == ANN_I32 ? cast_between(ANN_I32, to, task)
                    : FOR_REAL_TYPE(from, cast_between, to, task);
}

// By way of int32.
KERNEL(cast) {
  const ann_elementwise *p = task->parameters;
  const ann_type from = p->arguments[0].encoding.type;
  switch (p->result.type) {
    case ANN_Q8: cast_to(ANN_Q8, from, task); break;
    case ANN_Q16: cast_to(ANN_Q16, from, task); break;
    case ANN_I32: cast_to(ANN_I32, from, task); break;
    default: cast_to(ANN_I64, from, task);
  }
}
