// Convolution, transposed convolution and fully connected layers.
#include "product.cl"

kernel GROUP_OF(ITEMS) void convolution(OUTPUT, FACTORS, CHANNEL_PARAMETERS(filter, BIAS_TYPE)) {
  const uint item = get_local_id(0), work_group = get_group_id(0), across = CEIL_DIV(QUADS, COLUMNS);
  const int part = item / COLUMNS % SPLIT, tile = item / (COLUMNS * SPLIT);
  const int first_pixel = (work_group / across * TILES + tile) * ROWS;
  // Items past an edge repeat the last quad or pixel, and store nothing.
  const int wanted_quad = work_group % across * COLUMNS + item % COLUMNS;
  const int quad = min(wanted_quad, QUADS - 1), group = GROUPS > 1 ? quad / GROUP_QUADS : 0;
  x += group * DEPTH;

  int pixels[ROWS];
  UNROLL
  for (int r = 0; r < ROWS; r++)
    pixels[r] = PIXELS % (ROWS * TILES) ? min(first_pixel + r, PIXELS - 1) : first_pixel + r;
  local sums scratch[SCRATCH_SIZE];
  sums totals[ROWS];
  sum_products(totals, pixels, quad, part, scratch, FACTOR_ARGUMENTS);

  UNROLL
  for (int n = 0; n < ROWS_PER_PART; n++) {
    const int r = n * SPLIT + part, pixel = first_pixel + r;
    if (r < ROWS && pixel < PIXELS && wanted_quad < QUADS)
      emit_quad(OUTPUT_ARGUMENTS, (pixel * GROUPS + group) * FILTERS, 4 * (quad - group * GROUP_QUADS),
                FILTERS, RESULT(filter, BIAS_TYPE, totals[n], quad));
  }
}
