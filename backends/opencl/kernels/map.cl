// Element-wise layers that follow no other kernel, and joins. All their work, loads too, is in the epilogue.
#include "epilogue.cl"

kernel void map(OUTPUT) {
  const int i = get_global_id(0);
  if (i < COUNT) emit(OUTPUT_ARGUMENTS, DESTINATION(i), 0);
}
