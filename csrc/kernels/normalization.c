// Log-softmax and L2 normalization of rows of bytes. Their sums are integers, so the order does not matter.
#include "extremes.h"

// The logarithm of the sum of the table's powers, which are in units of 2^-24.
static float log_of_sum(const q8 *in, int64_t length, const int32_t *origin) {
  int64_t total = 0;
  _Pragma("GCC unroll 4") for (int64_t i = 0; i < length; i++) total += origin[-in[i]];
  return (float)log((double)total * 0x1p-24);
}

static float root_of_squares(const q8 *in, int64_t length, int32_t zero) {
  enum { PIECE = 1 << 15 };  // So many squares fit in 31 bits.
  int64_t total = 0;
  for (int64_t start = 0; start < length; start += PIECE) {
    vi32 sums = {0};
    for (int64_t i = start; i < MIN(start + PIECE, length); i += LANES) {
      const vi32 steps = (load_q8(in + i) - zero) & first_lanes(length - i);
      sums += steps * steps;
    }
    total += FOLD(SUM, sums);
  }
  return sqrtf((float)total);
}

// Takes an ann_reduction whose groups are single rows. The third operand is softmax's table for the
// operation ANN_LOG, and otherwise the least length to divide by.
KERNEL(normalize_bytes) {
  const ann_reduction p = *(const ann_reduction *)task->parameters;
  for (int64_t row = task->begin; row < task->end; row++) {
    const q8 *in = row_at(task, 1, row);
    q8 *out = row_at(task, 0, row);
    int32_t zero = p.input.zero;
    float factor = p.input.scale, shift = 0;
    if (p.operation == ANN_LOG) {
      zero = (int32_t)greatest_of(ANN_Q8, in, p.length, 1);
      shift = log_of_sum(in, p.length, (const int32_t *)row_at(task, 2, 0) + zero);
    } else {
      const float length = root_of_squares(in, p.length, zero) * p.input.scale;
      factor /= MAX(length, LOAD(float, row_at(task, 2, 0)));
    }
    for (int64_t i = 0; i < p.length; i += BLOCK) {
      vf32 values[BLOCK_VECS];
      EACH_VECTOR(v) values[v] = load_steps(ANN_Q8, in, i + v * LANES, zero) * factor - shift;
      store_block(ANN_Q8, out, i, values, p.length - i, p.result);
    }
  }
}
