// A work-item computes one quad of channels for RUN neighbouring pixels, which share most of their inputs.
// Weights are [tap][quad][4]; quantized ones have their zero points taken off.
#include "weighted.cl"

#define CHANNELS (DEPTH * MULTIPLIER)
#define QUADS CEIL_DIV(CHANNELS, 4)
#define RUNS CEIL_DIV(OUT_WIDTH, RUN)

static sums load_inputs(global const X_TYPE *x, int pixel, int quad) {
#if MULTIPLIER == 1 && DEPTH % 4 == 0
  return LOAD_SUMS(X_TYPE, x, pixel * DEPTH + 4 * quad);
#else
  const int4 i = pixel * DEPTH + min(4 * quad + (int4)(0, 1, 2, 3), (int4)(CHANNELS - 1)) / MULTIPLIER;
  return (sums)(LOAD(X_TYPE, x, i.s0), LOAD(X_TYPE, x, i.s1), LOAD(X_TYPE, x, i.s2), LOAD(X_TYPE, x, i.s3));
#endif
}

kernel void depthwise(OUTPUT, global const X_TYPE *restrict x, global const W_TYPE *restrict weights,
                      CHANNEL_PARAMETERS(filter, BIAS_TYPE)) {
  const uint item = get_global_id(0);
  if (item >= BATCH * OUT_HEIGHT * RUNS * QUADS) return;
  const int quad = item % QUADS, first_column = item / QUADS % RUNS * RUN;
  const int line = item / (QUADS * RUNS), image = line / OUT_HEIGHT;

  sums totals[RUN];
  UNROLL
  for (int r = 0; r < RUN; r++) totals[r] = 0;
  UNROLL_WINDOW
  for (int tap_row = 0; tap_row < KERNEL_HEIGHT; tap_row++) {
    const int row = line % OUT_HEIGHT * STRIDE_HEIGHT - PAD_TOP + tap_row * DILATION_HEIGHT;
    UNROLL_WINDOW
    for (int tap_column = 0; tap_column < KERNEL_WIDTH; tap_column++) {
      const sums w = LOAD_SUMS(W_TYPE, weights, ((tap_row * KERNEL_WIDTH + tap_column) * QUADS + quad) * 4);
      UNROLL
      for (int r = 0; r < RUN; r++) {
        const int column =
            first_column * STRIDE_WIDTH + (r * STRIDE_WIDTH + tap_column * DILATION_WIDTH - PAD_LEFT);
        // The load is unconditional, so that several can be in flight together.
        const int pixel = (image * HEIGHT + clamp(row, 0, HEIGHT - 1)) * WIDTH + clamp(column, 0, WIDTH - 1);
        const sums value = load_inputs(x, pixel, quad) - X_ZERO;
        totals[r] = MULTIPLY_ADD(is_inside(row, column, HEIGHT, WIDTH) ? value : (sums)0, w, totals[r]);
      }
    }
  }
  UNROLL
  for (int r = 0; r < RUN; r++) {
    if (OUT_WIDTH % RUN && first_column + r >= OUT_WIDTH) continue;
    const int start = (line * OUT_WIDTH + first_column + r) * CHANNELS;
    emit_quad(OUTPUT_ARGUMENTS, start, 4 * quad, CHANNELS, RESULT(filter, BIAS_TYPE, totals[r], quad));
  }
}
