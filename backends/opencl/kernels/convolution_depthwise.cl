// A convolution and the depthwise one that reads it, whose macros begin with DW_.
//
// A work-group gives COLUMNS quads of a BLOCK_HEIGHT x BLOCK_WIDTH block of the final image. The patch of
// the image between the two that this needs stays in local memory; neighbouring patches overlap a little.
#include "product.cl"

#define PATCH_SIZE (PATCH_HEIGHT * PATCH_WIDTH)
#define BLOCKS_DOWN CEIL_DIV(DW_OUT_HEIGHT, BLOCK_HEIGHT)
#define BLOCKS_ACROSS CEIL_DIV(DW_OUT_WIDTH, BLOCK_WIDTH)

static float finish_early(float v, int i EPILOGUE_PARAMETERS) {
  EARLY_EPILOGUE
  return v;
}

// The pixel of the middle image at this place in the patch. Places past the end repeat the last.
static int patch_pixel(int corner, uint place) {
  place = min(place, PATCH_SIZE - 1u);
  return corner + place / PATCH_WIDTH * OUT_WIDTH + place % PATCH_WIDTH;
}

kernel GROUP_OF(ITEMS) void convolution_depthwise(OUTPUT, FACTORS, CHANNEL_PARAMETERS(filter, BIAS_TYPE),
                                                  global const DW_W_TYPE *restrict dw_weights,
                                                  CHANNEL_PARAMETERS(dw, DW_BIAS_TYPE)) {
  const uint item = get_local_id(0), work_group = get_group_id(0), across = CEIL_DIV(QUADS, COLUMNS);
  const int lane = item % COLUMNS, part = item / COLUMNS % SPLIT;
  const int first_place = item / (COLUMNS * SPLIT) * ROWS;
  const int wanted_quad = work_group % across * COLUMNS + lane, quad = min(wanted_quad, QUADS - 1);
  const uint number = work_group / across;  // The block's, over all images.
  const int image = number / (BLOCKS_DOWN * BLOCKS_ACROSS);
  const int block_top = number / BLOCKS_ACROSS % BLOCKS_DOWN * BLOCK_HEIGHT;
  const int block_left = number % BLOCKS_ACROSS * BLOCK_WIDTH;
  // A patch that would hang over an edge is moved inside.
  const int top = clamp(block_top * DW_STRIDE_HEIGHT - DW_PAD_TOP, 0, OUT_HEIGHT - PATCH_HEIGHT);
  const int left = clamp(block_left * DW_STRIDE_WIDTH - DW_PAD_LEFT, 0, OUT_WIDTH - PATCH_WIDTH);
  const int corner = (image * OUT_HEIGHT + top) * OUT_WIDTH + left;

  int pixels[ROWS];
  UNROLL
  for (int r = 0; r < ROWS; r++) pixels[r] = patch_pixel(corner, first_place + r);
  local sums scratch[SCRATCH_SIZE], patch[PATCH_SIZE][COLUMNS];
  sums totals[ROWS];
  sum_products(totals, pixels, quad, part, scratch, FACTOR_ARGUMENTS);

  UNROLL
  for (int n = 0; n < ROWS_PER_PART; n++) {
    const int r = n * SPLIT + part, place = first_place + r;
    const int i = patch_pixel(corner, place) * FILTERS + 4 * quad;
    if (r >= ROWS || place >= PATCH_SIZE) continue;
    const float4 v = RESULT(filter, BIAS_TYPE, totals[n], quad);
    patch[place][lane] = TO_SUMS(FINISH_QUAD(finish_early, v, i)) - DW_X_ZERO;
  }

  sums taps[DW_KERNEL_HEIGHT * DW_KERNEL_WIDTH];
  UNROLL
  for (int tap = 0; tap < DW_KERNEL_HEIGHT * DW_KERNEL_WIDTH; tap++)
    taps[tap] = LOAD_SUMS(DW_W_TYPE, dw_weights, (tap * QUADS + quad) * 4);
  barrier(CLK_LOCAL_MEM_FENCE);

  _Pragma("unroll 1")
  for (uint place = item / COLUMNS; place < BLOCK_HEIGHT * BLOCK_WIDTH; place += SPLIT * TILES) {
    const int out_row = block_top + place / BLOCK_WIDTH, out_column = block_left + place % BLOCK_WIDTH;
    if (out_row >= DW_OUT_HEIGHT || out_column >= DW_OUT_WIDTH || wanted_quad >= QUADS) continue;
    sums total = 0;
    UNROLL
    for (int tap = 0; tap < DW_KERNEL_HEIGHT * DW_KERNEL_WIDTH; tap++) {
      const int row =
          out_row * DW_STRIDE_HEIGHT - DW_PAD_TOP - top + tap / DW_KERNEL_WIDTH * DW_DILATION_HEIGHT;
      const int column =
          out_column * DW_STRIDE_WIDTH - DW_PAD_LEFT - left + tap % DW_KERNEL_WIDTH * DW_DILATION_WIDTH;
      // Whatever a window needs of the image is in the patch, so the rest is padding.
      const sums value =
          is_inside(row, column, PATCH_HEIGHT, PATCH_WIDTH) ? patch[row * PATCH_WIDTH + column][lane] : 0;
      total = MULTIPLY_ADD(value, taps[tap], total);
    }
    const int start = ((image * DW_OUT_HEIGHT + out_row) * DW_OUT_WIDTH + out_column) * FILTERS;
    emit_quad(OUTPUT_ARGUMENTS, start, 4 * quad, FILTERS, RESULT(dw, DW_BIAS_TYPE, total, quad));
  }
}
