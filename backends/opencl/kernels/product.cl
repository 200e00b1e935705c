// A convolution as a matrix product whose left factor is read straight from the image.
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

static sums add_block(char4 x, block w, sums sum) {
  return (int4)(dot_add(x, w.s0123, sum.s0), dot_add(x, w.s4567, sum.s1), dot_add(x, w.s89ab, sum.s2),
                dot_add(x, w.scdef, sum.s3));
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

static sums add_block(float4 x, block w, sums sum) {
  sum = mad((float4)x.s0, w.s0123, sum);
  sum = mad((float4)x.s1, w.s4567, sum);
  sum = mad((float4)x.s2, w.s89ab, sum);
  return mad((float4)x.s3, w.scdef, sum);
}
#define PADDING 0.0f
#endif

// The input pixel that output `pixel` meets at this tap of the kernel, or -1 for padding.
static int source_pixel(uint pixel, int tap_row, int tap_column) {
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
  const int image = pixel / (OUT_HEIGHT * OUT_WIDTH);
  return is_inside(row, column, HEIGHT, WIDTH) ? (image * HEIGHT + row) * WIDTH + column : -1;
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

#if HAS_WEIGHT_ZEROS
#define FACTORS global const X_TYPE *restrict x, WEIGHTS weights, global const int4 *restrict weight_zeros
#define FACTOR_ARGUMENTS x, weights, weight_zeros
#else
#define FACTORS global const X_TYPE *restrict x, WEIGHTS weights
#define FACTOR_ARGUMENTS x, weights
#endif

#define ITEMS (COLUMNS * SPLIT * TILES)
#define SCRATCH_SIZE (SPLIT > 1 ? ROWS * ITEMS : 1)
#define ROWS_PER_PART CEIL_DIV(ROWS, SPLIT)

// Sums one quad of the output pixels `outputs`. Every item of the group must call it.
// The parts share out the results: totals[n] belongs to outputs[n * SPLIT + part].
// Unless it is inlined, PoCL 3.1 can leave one `scratch` to all the work-groups that run at once.
static __attribute__((always_inline)) void sum_products(sums totals[ROWS], const int outputs[ROWS], int quad,
                                                        int part, local sums *scratch, FACTORS) {
  UNROLL
  for (int r = 0; r < ROWS; r++) totals[r] = 0;
#if HAS_WEIGHT_ZEROS
  int input_totals[ROWS] = {0};
#endif
  UNROLL_TAPS
  for (int tap = 0; tap < KERNEL_HEIGHT * KERNEL_WIDTH; tap++) {
    int pixels[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; r++)
      pixels[r] = source_pixel(outputs[r], tap / KERNEL_WIDTH, tap % KERNEL_WIDTH);
    UNROLL_DEPTH
    for (int turn = 0; turn < CEIL_DIV(DEPTH_QUADS, SPLIT); turn++) {
      const int step = turn * SPLIT + part;
      if (DEPTH_QUADS % SPLIT && step >= DEPTH_QUADS) continue;
      const block w = load_block(weights, tap * DEPTH_QUADS + step, quad);
      UNROLL
      for (int r = 0; r < ROWS; r++) {
        const inputs values = load_inputs(x, pixels[r], 4 * step);
        totals[r] = add_block(values, w, totals[r]);
#if HAS_WEIGHT_ZEROS
        input_totals[r] = dot_add(values, (char4)1, input_totals[r]);
#endif
      }
    }
  }
#if HAS_WEIGHT_ZEROS
  UNROLL
  for (int r = 0; r < ROWS; r++) totals[r] -= input_totals[r] * weight_zeros[quad];
#endif

#if SPLIT > 1
  scratch += get_local_id(0);
  UNROLL
  for (int r = 0; r < ROWS; r++) scratch[r * ITEMS] = totals[r];
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL
  for (int n = 0; n < ROWS_PER_PART; n++) {
    const int r = n * SPLIT + part;
    if (r >= ROWS) break;
    totals[n] = 0;
    UNROLL
    for (int other = 0; other < SPLIT; other++) totals[n] += scratch[r * ITEMS + (other - part) * COLUMNS];
  }
#endif
}
