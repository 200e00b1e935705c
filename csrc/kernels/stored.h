// Lane-wise operations on stored values of any type, whose bits travel as a vq8. Integers wrap around.
#pragma once
#include "encoding.h"
#include "functions.h"

typedef VECTOR(int64_t, VEC_BYTES) vi64;

// Booleans are bytes.
#define FOR_INTEGER_TYPE(type, function, ...)           \
  ((type) == ANN_I64   ? function(ANN_I64, __VA_ARGS__) \
   : (type) == ANN_I32 ? function(ANN_I32, __VA_ARGS__) \
   : (type) == ANN_Q16 ? function(ANN_Q16, __VA_ARGS__) \
                       : function(ANN_Q8, __VA_ARGS__))

#define FOR_SIZE(size, function, ...)       \
  ((size) == 1   ? function(1, __VA_ARGS__) \
   : (size) == 2 ? function(2, __VA_ARGS__) \
   : (size) == 4 ? function(4, __VA_ARGS__) \
                 : function(8, __VA_ARGS__))

#define LANEWISE(type, a, operator, b)                       \
  ((type) == ANN_F32   ? (vq8)((vf32)(a) operator (vf32)(b)) \
   : (type) == ANN_I64 ? (vq8)((vi64)(a) operator (vi64)(b)) \
   : (type) == ANN_I32 ? (vq8)((vi32)(a) operator (vi32)(b)) \
   : (type) == ANN_Q16 ? (vq8)((vi16)(a) operator (vi16)(b)) \
                       : (vq8)((a) operator (b)))

INLINE vq8 choose_bits(vq8 mask, vq8 a, vq8 b) { return (mask & a) | (~mask & b); }

INLINE vq8 repeated(int size, const void *element) {
  return size == 1   ? splat_byte(LOAD(q8, element))
         : size == 2 ? (vq8)(LOAD(int16_t, element) + (vi16){0})
         : size == 4 ? (vq8)splat_int(LOAD(int32_t, element))
                     : (vq8)(LOAD(int64_t, element) + (vi64){0});
}

// A vector from element `i` on, or the first element in every lane.
INLINE vq8 load_stored(int size, const char *in, int64_t i, bool repeats) {
  return repeats ? repeated(size, in) : LOAD(vq8, in + i * size);
}

INLINE vq8 extreme(ann_type type, bool least, vq8 a, vq8 b) {
  if (type == ANN_F32) return (vq8)(least ? minimum((vf32)a, (vf32)b) : maximum((vf32)a, (vf32)b));
  if (type == ANN_I32) return (vq8)(least ? int_min((vi32)a, (vi32)b) : int_max((vi32)a, (vi32)b));
  if (size_of(type) == 1) return least ? byte_min(a, b) : byte_max(a, b);
  return a ^ ((a ^ b) & (least ? LANEWISE(type, a, >, b) : LANEWISE(type, b, >, a)));
}

// The sum, product, maximum or minimum.
INLINE vq8 combined(ann_type type, ann_operation operation, vq8 a, vq8 b) {
  return operation == ANN_ADD   ? LANEWISE(type, a, +, b)
         : operation == ANN_MUL ? LANEWISE(type, a, *, b)
                                : extreme(type, operation == ANN_MINIMUM, a, b);
}
