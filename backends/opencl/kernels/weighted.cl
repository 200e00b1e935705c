// What convolutions share. A quad is four neighbouring channels.
#include "epilogue.cl"

#if QUANTIZED
typedef int4 sums;
// BIAS_TYPE is long where adding the bias could overflow an int.
#define CHANNEL_PARAMETERS global const PASTE(BIAS_TYPE, 4) *restrict biases, global const float4 *restrict scales
#define RESULT(total, quad) \
  (convert_float4(PASTE(PASTE(convert_, BIAS_TYPE), 4)(total) + biases[quad]) * scales[quad])
#else
typedef float4 sums;
#define CHANNEL_PARAMETERS global const float4 *restrict biases
#define RESULT(total, quad) ((total) + biases[quad])
#endif

// Long loops would only swell the program.
#if KERNEL_HEIGHT * KERNEL_WIDTH <= 25
#define UNROLL_WINDOW UNROLL
#else
#define UNROLL_WINDOW
#endif

static bool is_inside(int row, int column) { return (uint)row < HEIGHT && (uint)column < WIDTH; }
