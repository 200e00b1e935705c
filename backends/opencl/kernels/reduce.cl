// Combines TERMS values into each of COUNT outputs. SPLIT work-items share an output.
#include "epilogue.cl"

// Neighbouring items take whichever lie side by side in memory: terms, or outputs.
#define OUTPUTS (GROUP_SIZE / SPLIT)
#define PART_STRIDE (TERMS_ARE_ADJACENT ? 1 : OUTPUTS)
#define OUTPUT_STRIDE (TERMS_ARE_ADJACENT ? SPLIT : 1)
// A long float sum drifts, so each item makes a subtotal of every 256 of its terms.
#define STRETCH (256 * SPLIT)

kernel GROUP_OF(GROUP_SIZE) void reduce(OUTPUT, global const X_TYPE *restrict x) {
  const int item = get_local_id(0), part = item / PART_STRIDE % SPLIT;
  const int i = get_group_id(0) * OUTPUTS + item / OUTPUT_STRIDE % OUTPUTS;
  x += START(min(i, COUNT - 1));

  SUM_TYPE total = IDENTITY;
  for (int first = 0; first < TERMS; first += STRETCH) {
    SUM_TYPE subtotal = IDENTITY;
    _Pragma("unroll 4")
    for (int k = first + part; k < min(first + STRETCH, TERMS); k += SPLIT)
      subtotal = COMBINE(subtotal, (SUM_TYPE)LOAD(X_TYPE, x, TERM(k)) - X_ZERO);
    total = COMBINE(total, subtotal);
  }
  local SUM_TYPE scratch[GROUP_SIZE];
  COMBINE_PARTS(COMBINE, total, scratch, part, PART_STRIDE)
  if (part == 0 && i < COUNT) emit(OUTPUT_ARGUMENTS, i, convert_float(total));
}
