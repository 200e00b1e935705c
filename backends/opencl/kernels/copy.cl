// Moves stored bytes as they are, one UNIT for each work-item.

// Folds an index that lies off either end back inside. `repeat` is 1 if the edge itself is repeated.
static int mirror(int index, int size, int repeat) {
  return index < 0 ? -index - repeat : index < size ? index : 2 * (size - 1) - index + repeat;
}

kernel void copy(global UNIT *restrict y, global const UNIT *restrict x) {
  const int i = get_global_id(0);
  if (i < COUNT) y[DESTINATION(i)] = IS_INSIDE(i) ? x[SOURCE(i)] : (UNIT)FILL;
}
