// What convolutions share. A quad is four neighbouring channels.
#include "epilogue.cl"

#if QUANTIZED
typedef int4 sums;
#define TO_SUMS convert_int4
#define LOAD_SUMS(type, p, i) convert_int4(*(global const PASTE(type, 4) *)((p) + (i)))
#define MULTIPLY_ADD(a, b, sum) ((a) * (b) + (sum))
// The bias type is long where adding the bias could overflow an int.
#define CHANNEL_PARAMETERS(name, bias_type) \
  global const PASTE(bias_type, 4) *restrict name##_biases, global const float4 *restrict name##_scales
#define RESULT(name, bias_type, total, quad) \
  (convert_float4(PASTE(PASTE(convert_, bias_type), 4)(total) + name##_biases[quad]) * name##_scales[quad])
#else
typedef float4 sums;
#define TO_SUMS
#define LOAD_SUMS LOAD4
#define MULTIPLY_ADD mad
#define CHANNEL_PARAMETERS(name, bias_type) global const float4 *restrict name##_biases
#define RESULT(name, bias_type, total, quad) ((total) + name##_biases[quad])
#endif

// Long loops would only swell the program.
#if KERNEL_HEIGHT * KERNEL_WIDTH <= 25
#define UNROLL_WINDOW UNROLL
#else
#define UNROLL_WINDOW
#endif

static bool is_inside(int row, int column, int height, int width) {
  return (uint)row < height && (uint)column < width;
}
