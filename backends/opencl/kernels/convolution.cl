// Convolution, transposed convolution and fully connected layers, as one matrix product whose left
// factor is read straight from the image.
//
// A work-item sums ROWS pixels by one quad of filters. Where there are too few of those to fill the
// device, SPLIT items share each sum and meet in local memory.
// A work-group is COLUMNS quads by SPLIT parts by TILES runs of pixels.
#include "weighted.cl"

#define DEPTH_QUADS CEIL_DIV(DEPTH, 4)
#define GROUP_QUADS CEIL_DIV(FILTERS, 4)
#define QUADS (GROUPS * GROUP_QUADS)

#if QUANTIZED
// Both factors are signed bytes. The host folds the input's zero point into the bias, and the weights'
// zero points cost one more dot product for each pixel. Weights are [tap][depth quad][quad][filter][4].
typedef char4 inputs;
typedef char16 block;
#define WEIGHTS global const char16 *restrict

static int dot_add(char4 a, char4 b, int sum) {
#if defined(HAS_KHR_DOT)
  return sum + dot_4x8packed_ss_int(as_uint(a), as_uint(b));
#elif defined(HAS_ARM_DOT)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
  return sum + arm_dot(a, b);
#elif defined(HAS_NVIDIA_DOT)
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(as_int(a)), "r"(as_int(b)));
  return sum;
#else
  const int4 products = convert_int4(a) * convert_int4(b);
  return sum + products.s0 + products.s1 + products.s2 + products.s3;
#endif
}

static char4 load_quad(global const X_TYPE *p, int i) { return as_char4(*(global const uint *)(p + i)); }
static char load_one(global const X_TYPE *p, int i) { return p[i]; }
static char4 to_factor(char4 stored) { return as_char4(as_uint(stored) ^ SIGN_FLIP * 0x01010101u); }
static block load_block(WEIGHTS weights, int step, int quad) { return weights[step * QUADS + quad]; }

static sums multiply_add(char4 x, block w, sums sum) {
  return (int4)(dot_add(x, w.s0123, sum.s0), dot_add(x, w.s4567, sum.s1),
                dot_add(x, w.s89ab, sum.s2), dot_add(x, w.scdef, sum.s3));
}
#define PADDING ((char)X_ZERO)

#else
// Weights are [tap][depth][quad][filter], so that neighbouring items read neighbouring addresses.
typedef float4 inputs;
typedef float16 block;
#define WEIGHTS global const W_TYPE *restrict

static float4 load_quad(global const X_TYPE *p, int i) { return LOAD4(X_TYPE, p, i); }
static float load_one(global const X_TYPE *p, int i) { return LOAD(X_TYPE, p, i); }
static float4 to_factor(float4 stored) { return stored; }

static block load_block(WEIGHTS weights, int step, int quad) {
  weights += (step * 4 * QUADS + quad) * 4;
  return (float16)(LOAD4(W_TYPE, weights, 0), LOAD4(W_TYPE, weights, 4 * QUADS),
                   LOAD4(W_TYPE, weights, 8 * QUADS), LOAD4(W_TYPE, weights, 12 * QUADS));
}

static sums multiply_add(float4 x, block w, sums sum) {
  sum = mad((float4)x.s0, w.s0123, sum);
  sum = mad((float4)x.s1, w.s4567, sum);
  sum = mad((float4)x.s2, w.s89ab, sum);
  return mad((float4)x.s3, w.scdef, sum);
}
#define PADDING 0.0f
#endif

// The input pixel that output `pixel` meets at this tap of the kernel, or -1 for padding.
static int source_pixel(int pixel, int tap_row, int tap_column) {
#if POINTWISE
  return pixel;
#else
  int row = pixel / OUT_WIDTH % OUT_HEIGHT, column = pixel % OUT_WIDTH;
#if TRANSPOSED
  row += PAD_TOP - tap_row;
  column += PAD_LEFT - tap_column;
  if (row % STRIDE_HEIGHT || column % STRIDE_WIDTH) return -1;
  row /= STRIDE_HEIGHT;
  column /= STRIDE_WIDTH;
#else
  row = row * STRIDE_HEIGHT - PAD_TOP + tap_row * DILATION_HEIGHT;
  column = column * STRIDE_WIDTH - PAD_LEFT + tap_column * DILATION_WIDTH;
#endif
  return is_inside(row, column) ? (pixel / (OUT_HEIGHT * OUT_WIDTH) * HEIGHT + row) * WIDTH + column : -1;
#endif
}

// Four channels of a pixel. The load is unconditional, so that several can be in flight together.
static inputs load_inputs(global const X_TYPE *x, int pixel, int channel) {
  const int i = (POINTWISE ? pixel : max(pixel, 0)) * (GROUPS * DEPTH) + channel;
#if DEPTH % 4 == 0
  const inputs values = load_quad(x, i);
#else
  inputs values = PADDING;
  values.s0 = load_one(x, i);
  if (channel + 1 < DEPTH) values.s1 = load_one(x, i + 1);
  if (channel + 2 < DEPTH) values.s2 = load_one(x, i + 2);
  if (channel + 3 < DEPTH) values.s3 = load_one(x, i + 3);
#endif
  return to_factor(POINTWISE || pixel >= 0 ? values : (inputs)PADDING);
}

#if DEPTH_QUADS <= 2
#define UNROLL_TAPS UNROLL_WINDOW
#else
#define UNROLL_TAPS _Pragma("unroll 1")
#endif
#if ROWS <= 2
#define UNROLL_DEPTH _Pragma("unroll 4")
#else
#define UNROLL_DEPTH _Pragma("unroll 2")
#endif

kernel GROUP_OF(COLUMNS * SPLIT * TILES) void convolution(OUTPUT, global const X_TYPE *restrict x,
                                                          WEIGHTS weights, CHANNEL_PARAMETERS
#if HAS_WEIGHT_ZEROS
                                                          , global const int4 *restrict weight_zeros
#endif
) {
  const uint item = get_local_id(0), work_group = get_group_id(0), across = CEIL_DIV(QUADS, COLUMNS);
  const int part = item / COLUMNS % SPLIT, tile = item / (COLUMNS * SPLIT);
  const int first_pixel = (work_group / across * TILES + tile) * ROWS;
  // Items past an edge repeat the last quad or pixel, and store nothing.
  const int wanted_quad = work_group % across * COLUMNS + item % COLUMNS;
  const int quad = min(wanted_quad, QUADS - 1), group = GROUPS > 1 ? quad / GROUP_QUADS : 0;
  x += group * DEPTH;

  sums totals[ROWS];
  UNROLL for (int r = 0; r < ROWS; r++) totals[r] = 0;
#if HAS_WEIGHT_ZEROS
  int input_totals[ROWS] = {0};
#endif

  UNROLL_TAPS for (int tap = 0; tap < KERNEL_HEIGHT * KERNEL_WIDTH; tap++) {
    int pixels[ROWS];
    UNROLL for (int r = 0; r < ROWS; r++)
      pixels[r] = source_pixel(min(first_pixel + r, PIXELS - 1), tap / KERNEL_WIDTH, tap % KERNEL_WIDTH);
    UNROLL_DEPTH for (int turn = 0; turn < CEIL_DIV(DEPTH_QUADS, SPLIT); turn++) {
      const int step = turn * SPLIT + part;
      if (DEPTH_QUADS % SPLIT && step >= DEPTH_QUADS) continue;
      const block w = load_block(weights, tap * DEPTH_QUADS + step, quad);
      UNROLL for (int r = 0; r < ROWS; r++) {
        const inputs values = load_inputs(x, pixels[r], 4 * step);
        totals[r] = multiply_add(values, w, totals[r]);
#if HAS_WEIGHT_ZEROS
        input_totals[r] = dot_add(values, (char4)1, input_totals[r]);
#endif
      }
    }
  }
#if HAS_WEIGHT_ZEROS
  UNROLL for (int r = 0; r < ROWS; r++) totals[r] -= input_totals[r] * weight_zeros[quad];
#endif

#if SPLIT > 1
  local sums parts[ROWS][COLUMNS * SPLIT * TILES];
  UNROLL for (int r = 0; r < ROWS; r++) parts[r][item] = totals[r];
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  UNROLL for (int turn = 0; turn < CEIL_DIV(ROWS, SPLIT); turn++) {
    const int r = turn * SPLIT + part, pixel = first_pixel + r;
    if (r >= ROWS || pixel >= PIXELS || wanted_quad >= QUADS) continue;
#if SPLIT > 1
    sums total = 0;
    UNROLL for (int other = 0; other < SPLIT; other++) total += parts[r][item + (other - part) * COLUMNS];
#else
    const sums total = totals[turn];
#endif
    const int channel = 4 * (quad - group * GROUP_QUADS);
    emit_quad(OUTPUT_ARGUMENTS, (pixel * GROUPS + group) * FILTERS, channel, FILTERS, RESULT(total, quad));
  }
}
