// What every kernel includes. Each file in this folder is compiled once for each instruction set,
// which the build names in ISA and ISA_HEADER.
#pragma once
#include ISA_HEADER
#include "../parameters.h"

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define KERNEL_NAME(name) JOIN(JOIN(ann_, name), JOIN(_, ISA))
#define KERNEL(name) void KERNEL_NAME(name)(ann_task * task)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

INLINE int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
INLINE int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

INLINE void *row_at(const ann_task *task, int operand, int64_t row) {
  const ann_rows *rows = &task->operands[operand];
  if (rows->repeat) row /= rows->repeat;
  if (rows->ring) row %= rows->ring;
  return rows->base + row * rows->stride;
}

INLINE void refuse(ann_task *task, int64_t value) { task->refused = true, task->refused_value = value; }

// Takes the next part of the scratch memory. Python allows 128 bytes for each part's alignment and slack.
INLINE void *carve(char **scratch, int64_t bytes) {
  char *part = *scratch;
  *scratch += round_up(bytes, 64) + 64;
  return part;
}

// Copies at most a vector's bytes, as two pieces that may overlap.
INLINE void copy_few_bytes(char *restrict to, const char *restrict from, int64_t bytes) {
  UNROLL for (int size = VEC_BYTES / 2; size; size /= 2) {
    if (bytes < size) continue;
    memcpy(to, from, size);
    memcpy(to + bytes - size, from + bytes - size, size);
    return;
  }
}

// memcpy, without the call where that would cost more than the copy.
INLINE void copy_bytes(void *restrict destination, const void *restrict source, int64_t bytes) {
  char *to = destination;
  const char *from = source;
  if (bytes <= VEC_BYTES) {
    copy_few_bytes(to, from, bytes);
  } else if (bytes <= 16 * VEC_BYTES) {
    for (int64_t i = 0; i + VEC_BYTES < bytes; i += VEC_BYTES) STORE(to + i, LOAD(vq8, from + i));
    STORE(to + bytes - VEC_BYTES, LOAD(vq8, from + bytes - VEC_BYTES));
  } else {
    memcpy(to, from, bytes);
  }
}

#ifndef HAS_MASKED_STORE
// Stores fewer bytes than a vector has. The pieces do not overlap, so each forwards from the spill.
INLINE void store_first(void *p, vq8 v, size_t bytes) {
  size_t done = 0;
  UNROLL for (size_t size = VEC_BYTES / 2; size; size /= 2) {
    if (bytes & size) memcpy((char *)p + done, (char *)&v + done, size), done += size;
  }
}
#endif

// Stores as much of the vector as `bytes` has room for.
INLINE void store_up_to(void *p, vq8 v, int64_t bytes) {
  if (bytes >= VEC_BYTES) {
    STORE(p, v);
  } else if (bytes > 0) {
    store_first(p, v, bytes);
  }
}

#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE(index_type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(index_type, a, b, ...) __builtin_shuffle(a, b, (index_type){__VA_ARGS__})
#endif

#define FOUR_LANES(first, flip) \
  (first) ^ (flip), (first + 1) ^ (flip), (first + 2) ^ (flip), (first + 3) ^ (flip)
#if VEC_BYTES == 16
#define LANE_NUMBERS(flip) FOUR_LANES(0, flip)
#elif VEC_BYTES == 32
#define LANE_NUMBERS(flip) FOUR_LANES(0, flip), FOUR_LANES(4, flip)
#else
#define LANE_NUMBERS(flip) FOUR_LANES(0, flip), FOUR_LANES(4, flip), FOUR_LANES(8, flip), FOUR_LANES(12, flip)
#endif

INLINE vi32 lane_numbers(void) { return (vi32){LANE_NUMBERS(0)}; }
INLINE vi32 first_lanes(int64_t count) { return lane_numbers() < (int32_t)MIN(count, LANES); }

// `combine` over all of a vector's lanes.
#define FOLD_STEP(combine, v, flip) \
  if (flip < LANES) v = combine(v, SHUFFLE(vi32, v, v, LANE_NUMBERS(flip % LANES)))
#define FOLD(combine, vector)       \
  ({                                \
    __auto_type folded_ = (vector); \
    FOLD_STEP(combine, folded_, 8); \
    FOLD_STEP(combine, folded_, 4); \
    FOLD_STEP(combine, folded_, 2); \
    FOLD_STEP(combine, folded_, 1); \
    folded_[0];                     \
  })
#define SUM(a, b) ((a) + (b))

INLINE vf32 to_float(vi32 v) { return __builtin_convertvector(v, vf32); }
