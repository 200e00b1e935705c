// SPLIT work-items share each of COUNT rows of TERMS values.
#include "epilogue.cl"

// A table and an integer sum make quantized results independent of the order of summing.
#if QUANTIZED
#define TABLE_PARAMETER , global const int *restrict powers
#define POWER(v, peak) powers[(int)(peak - v)]
typedef long total_type;
#else
#define TABLE_PARAMETER
#define POWER(v, peak) exp((v - peak) * BETA)
typedef float total_type;
#endif

kernel GROUP_OF(GROUP_SIZE) void softmax(OUTPUT, global const X_TYPE *restrict x TABLE_PARAMETER) {
  const int part = get_local_id(0) % SPLIT, row = get_global_id(0) / SPLIT;
  x += min(row, COUNT - 1) * TERMS;

  local float peaks[GROUP_SIZE];
  float peak = -INFINITY;
  for (int k = part; k < TERMS; k += SPLIT) peak = greatest(peak, LOAD(X_TYPE, x, k));
  COMBINE_PARTS(greatest, peak, peaks, part, 1)

  local total_type totals[GROUP_SIZE];
  total_type total = 0;
  for (int k = part; k < TERMS; k += SPLIT) total += POWER(LOAD(X_TYPE, x, k), peak);
  COMBINE_PARTS(SUM, total, totals, part, 1)

  const float share = divide(1, convert_float(total));
  for (int k = part; k < TERMS && row < COUNT; k += SPLIT)
    emit(OUTPUT_ARGUMENTS, row * TERMS + k, convert_float(POWER(LOAD(X_TYPE, x, k), peak)) * share);
}
