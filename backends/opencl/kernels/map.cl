// Element-wise layers that follow no other kernel: all of their work is in the epilogue.
#include "epilogue.cl"

kernel void map(OUTPUT, global const X_TYPE *restrict x) {
  const int i = get_global_id(0);
  if (i < COUNT) emit(OUTPUT_ARGUMENTS, DESTINATION(i), LOAD(X_TYPE, x, SOURCE(i)));
}
