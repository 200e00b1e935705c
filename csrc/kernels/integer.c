// Arithmetic on plain integers, which wraps around, and casts that give them.
#include "functions.h"
#include "runs.h"

INLINE vi32 apply(ann_operation operation, vi32 a, vi32 b) {
  typedef VECTOR(double, 2 * VEC_BYTES) vf64;
  if (operation == ANN_ADD) return a + b;
  if (operation == ANN_SUB) return a - b;
  if (operation == ANN_MUL) return a * b;
  if (operation == ANN_MAXIMUM) return int_max(a, b);
  if (operation == ANN_MINIMUM) return int_min(a, b);
  if (operation == ANN_SQDIFF) return (a - b) * (a - b);
  // A float64 quotient of 32-bit integers truncates to the exact one. Only -1 can make it overflow.
  const vi32 negates = b == -1, divisor = choose_int(negates | (b == 0), splat_int(1), b);
  const vf64 exact = __builtin_convertvector(a, vf64) / __builtin_convertvector(divisor, vf64);
  const vi32 quotient = choose_int(negates, -a, __builtin_convertvector(exact, vi32)),
             rest = a - quotient * b;
  const vi32 rounded_up = (rest != 0) & ((rest ^ b) < 0);
  return operation == ANN_DIV        ? quotient
         : operation == ANN_FLOORDIV ? quotient + rounded_up
                                     : rest + (rounded_up & b);
}

INLINE vi32 load_words(const char *in, int64_t i, bool repeats) {
  return repeats ? splat_int(LOAD(int32_t, in)) : LOAD(vi32, in + 4 * i);
}

INLINE void combine(ann_operation operation, ann_task *task) {
  const bool divides = operation == ANN_DIV || operation == ANN_FLOORDIV || operation == ANN_FLOORMOD;
  vi32 zeros = {0};
  EACH_RUN(r, 2, 4)
    for (int64_t i = r.begin; i < r.end; i += LANES) {
      const vi32 a = load_words(r.in[0], i, p.arguments[0].repeats),
                 b = load_words(r.in[1], i, p.arguments[1].repeats);
      if (divides) zeros |= (b == 0) & first_lanes(r.end - i);
      store_up_to(r.out + 4 * i, (vq8)apply(operation, a, b), 4 * (r.end - i));
    }
  if (FOLD(int_min, zeros)) refuse(task, 0);
}

KERNEL(integer_binary) {
#define CASE(name) \
  case ANN_##name: combine(ANN_##name, task); break;
  switch (((const ann_elementwise *)task->parameters)->operation) {
    // clang-format off
    CASE(ADD) CASE(SUB) CASE(MUL) CASE(DIV) CASE(MAXIMUM) CASE(MINIMUM) CASE(SQDIFF) CASE(FLOORDIV) CASE(FLOORMOD)
    default: break;
      // clang-format on
  }
}

INLINE void combine_bytes(ann_operation operation, ann_task *task) {
  EACH_RUN(r, 2, 1) {
    const vq8 first[] = {LOAD(q8, r.in[0]) + (vq8){0}, LOAD(q8, r.in[1]) + (vq8){0}};
    for (int64_t i = r.begin; i < r.end; i += VEC_BYTES) {
      const vq8 a = p.arguments[0].repeats ? first[0] : LOAD(vq8, r.in[0] + i);
      const vq8 b = p.arguments[1].repeats ? first[1] : LOAD(vq8, r.in[1] + i);
      const vq8 result = operation == ANN_MAXIMUM   ? byte_max(a, b)
                         : operation == ANN_MINIMUM ? byte_min(a, b)
                                                    : a + b;
      store_up_to(r.out + i, result, r.end - i);
    }
  }
}

// The maximum, minimum or sum of stored bytes.
KERNEL(byte_binary) {
  const ann_operation operation = ((const ann_elementwise *)task->parameters)->operation;
  operation == ANN_MAXIMUM   ? combine_bytes(ANN_MAXIMUM, task)
  : operation == ANN_MINIMUM ? combine_bytes(ANN_MINIMUM, task)
                             : combine_bytes(ANN_ADD, task);
}

// Floats are truncated, and those out of range give INT32_MIN.
INLINE vi32 load_whole(ann_type type, const char *in, int64_t i, int32_t zero) {
  typedef VECTOR(int64_t, 2 * VEC_BYTES) vi64;
  if (type == ANN_I64) return __builtin_convertvector(LOAD(vi64, in + 8 * i), vi32);
  if (type != ANN_F32) return load_integers(type, in, i) - zero;
  const vf32 x = LOAD(vf32, in + 4 * i);
  return __builtin_convertvector(choose(magnitude(x) < 0x1p31f, x, splat(-0x1p31f)), vi32);
}

INLINE void cast_between(ann_type from, ann_type to, ann_task *task) {
  typedef VECTOR(int64_t, 2 * VEC_BYTES) vi64;
  EACH_RUN(r, 1, size_of(to))
    EACH_BLOCK(r, {
      vi32 values[BLOCK_VECS];
      char block[BLOCK * 8];
      EACH_VECTOR(v) {
        values[v] = load_whole(from, r.in[0], i + v * LANES, p.arguments[0].encoding.zero) + p.result.zero;
        if (to == ANN_I64) STORE(block + 8 * v * LANES, __builtin_convertvector(values[v], vi64));
        if (to == ANN_I32) STORE(block + 4 * v * LANES, values[v]);
        if (to == ANN_Q16 && v % 2) STORE(block + v / 2 * VEC_BYTES, low_halves(values[v & ~1], values[v]));
        if (to == ANN_Q8) values[v] = (q8)-1 < 0 ? values[v] << 24 >> 24 : values[v] & 255;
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
