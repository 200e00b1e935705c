// Vector types, for an instruction set that has defined VEC_BYTES and the type q8.
//
// Arithmetic, comparisons and plain loads are the compiler's vector extensions. Each header in this
// folder adds what those cannot say:
//
//   multiply_add(a, b, c)     a * b + c; it may be fused, so never in requantization
//   at_least(v, low)          and at_most(v, high): NaN stays NaN
//   number_at_least(v, low)   NaN becomes low
//   int_max, int_min, square_root, round_to_int (ties to even)
//   load_q8, widen_bytes (to int16), load_q16, load_f16, store_f16
//   narrow(a, b, c, d, zero)  four vectors plus a zero point, saturated to q8, in order
//   byte_max, byte_min, look_up
//   any_lane(mask)            whether a comparison holds in some lane
//
// and the 8-bit multiplication. Each lane of dot(sums, x, w) adds DOT_GROUP products of `operand`s:
// bytes where there is a dot-product instruction, otherwise int16 (WIDENS_BYTES).
//
//   splat_group(p)            DOT_GROUP operands, in every lane
//   zip_pixels(v, pixels, n)  the v-th of DEPTHWISE_VECS vectors whose lanes hold a channel of n pixels,
//                             and then anything
//   widen_weights(p)          where WIDENS_BYTES: a vector of operands from int8
//
// Where MULTIPLIES_HALVES, to_halves rounds floats to 16 bits, and a lane sums HALF_GROUP products of them.
// Where MULTIPLIES_PAIRS, multiply_pairs adds two products of bytes in int16, saturating, and add_pairs
// adds two of those in int32.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline, unused))
#if defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif

enum { LANES = VEC_BYTES / 4 };

#define VECTOR(type, bytes) type __attribute__((vector_size(bytes)))
typedef VECTOR(float, VEC_BYTES) vf32;
typedef VECTOR(int32_t, VEC_BYTES) vi32;
typedef VECTOR(int16_t, VEC_BYTES) vi16;
typedef VECTOR(q8, VEC_BYTES) vq8;

// Unaligned, and free of aliasing rules.
#define LOAD(type, pointer)                      \
  ({                                             \
    type loaded_;                                \
    memcpy(&loaded_, (pointer), sizeof loaded_); \
    loaded_;                                     \
  })
#define STORE(pointer, value)                    \
  ({                                             \
    const __auto_type stored_ = (value);         \
    memcpy((pointer), &stored_, sizeof stored_); \
  })

// The compiler must assume that the vector has changed, and have it in a register here.
#if defined(__aarch64__)
#define OPAQUE(v) __asm__ volatile("" : "+w"(v))
#elif defined(__x86_64__) && !defined(ANN_EMULATE_AVX512) && VEC_BYTES > 16
#define OPAQUE(v) __asm__ volatile("" : "+v"(v))
#else
#define OPAQUE(v) __asm__ volatile("" : "+m"(v))
#endif

INLINE vf32 splat(float x) { return x - (vf32){0}; }
INLINE vi32 splat_int(int32_t x) { return x + (vi32){0}; }

// `a` where the mask, which is a comparison's result, is set.
INLINE vi32 choose_int(vi32 mask, vi32 a, vi32 b) { return (mask & a) | (~mask & b); }
INLINE vf32 choose(vi32 mask, vf32 a, vf32 b) { return (vf32)choose_int(mask, (vi32)a, (vi32)b); }
