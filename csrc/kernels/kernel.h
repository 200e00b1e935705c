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

INLINE bool copy_ends(int size, char *restrict to, const char *restrict from, int64_t bytes) {
  if (2 * size > VEC_BYTES || bytes < size) return false;
  memcpy(to, from, size);
  memcpy(to + bytes - size, from + bytes - size, size);
  return true;
}

// Copies at most a vector's bytes, as two pieces that may overlap.
INLINE void copy_few_bytes(char *restrict to, const char *restrict from, int64_t bytes) {
  (void)(copy_ends(32, to, from, bytes) || copy_ends(16, to, from, bytes) || copy_ends(8, to, from, bytes) ||
         copy_ends(4, to, from, bytes) || copy_ends(2, to, from, bytes) || copy_ends(1, to, from, bytes));
}

// memcpy, without the call where that would cost more than the copy. On Zen 3, glibc's is also 12 times
// slower when the destination lies just past the source within a page.
INLINE void copy_bytes(void *restrict destination, const void *restrict source, int64_t bytes) {
  char *to = destination;
  const char *from = source;
  if (bytes <= VEC_BYTES) {
    copy_few_bytes(to, from, bytes);
  } else if (bytes <= 16 * VEC_BYTES || ((uintptr_t)to - (uintptr_t)from - 1) % 4096 < 31) {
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

// The list f(0, x), f(1, x) and so on, with an entry for each lane.
#define FOUR_LANES(f, x, first) f((first), x), f((first + 1), x), f((first + 2), x), f((first + 3), x)
#if VEC_BYTES == 16
#define LANE_LIST(f, x) FOUR_LANES(f, x, 0)
#elif VEC_BYTES == 32
#define LANE_LIST(f, x) FOUR_LANES(f, x, 0), FOUR_LANES(f, x, 4)
#else
#define LANE_LIST(f, x) FOUR_LANES(f, x, 0), FOUR_LANES(f, x, 4), FOUR_LANES(f, x, 8), FOUR_LANES(f, x, 12)
#endif
#define FLIPPED(lane, bit) (lane ^ bit % LANES)

INLINE vi32 lane_numbers(void) { return (vi32){LANE_LIST(FLIPPED, 0)}; }
INLINE vi32 first_lanes(int64_t count) { return lane_numbers() < (int32_t)MIN(count, LANES); }

// `combine` over all of a vector's lanes.
#define FOLD_STEP(combine, v, bit) \
  if (bit < LANES) v = combine(v, SHUFFLE(vi32, v, v, LANE_LIST(FLIPPED, bit)))
#define FOLD(combine, vector)       \
  ({                                \
    __auto_type folded_ = (vector); \
    FOLD_STEP(combine, folded_, 8); \
    FOLD_STEP(combine, folded_, 4); \
    FOLD_STEP(combine, folded_, 2); \
    FOLD_STEP(combine, folded_, 1); \
    folded_[0];                     \
  })

// Folds LANES vectors at once, overwriting them: lane i of the result is the fold of vector i. Each
// round merges pairs of vectors, each of which keeps half of the lanes.
#define OWN_HALF(lane, bit) (lane + (lane & bit ? LANES : 0))
#define OTHER_HALF(lane, bit) (FLIPPED(lane, bit) + (lane & bit ? LANES : 0))
#define FOLD_PAIRS(combine, v, bit)                                            \
  UNROLL for (int i_ = 0; i_ + bit < LANES; i_ += 2 * bit)                      \
  v[i_] = combine(SHUFFLE(vi32, v[i_], v[i_ + bit], LANE_LIST(OWN_HALF, bit)), \
                  SHUFFLE(vi32, v[i_], v[i_ + bit], LANE_LIST(OTHER_HALF, bit)))
#define FOLD_EACH(combine, vectors)  \
  ({                                 \
    FOLD_PAIRS(combine, vectors, 1); \
    FOLD_PAIRS(combine, vectors, 2); \
    FOLD_PAIRS(combine, vectors, 4); \
    FOLD_PAIRS(combine, vectors, 8); \
    vectors[0];                      \
  })
#define SUM(a, b) ((a) + (b))

INLINE vf32 to_float(vi32 v) { return __builtin_convertvector(v, vf32); }
