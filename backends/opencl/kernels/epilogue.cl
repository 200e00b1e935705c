// The way from a kernel's result to memory: rounding, clamping and any fused element-wise layers.
// EPILOGUE is a list of calls to the functions below, on the value `v` of output element `i`.
#include "common.cl"

static float dequantize(float v, float zero_point, float scale) { return (v - zero_point) * scale; }
static float bound(float v, float low, float high) { return v < low ? low : v > high ? high : v; }

// Ties go to even, and NaN to `low`.
static float round_steps(float steps, float zero_point, float low, float high) {
  return fmin(fmax(rint(steps) + zero_point, low), high);
}

static float fixed_sum(float a, float b, int first, int second, int bias, int shift) {
  return ((int)a * first + (int)b * second + bias) >> shift;
}

static float Abs(float x) { return fabs(x); }
static float Ceil(float x) { return ceil(x); }
static float Cos(float x) { return cos(x); }
static float Elu(float x) { return x < 0 ? expm1(x) : x; }
static float Exp(float x) { return exp(x); }
static float Floor(float x) { return floor(x); }
static float Gelu(float x) { return 0.5f * x * erfc(x * -M_SQRT1_2_F); }
static float HardSwish(float x) { return x * bound(x + 3, 0, 6) / 6; }
static float Log(float x) { return log(x); }
static float LogicalNot(float x) { return x == 0; }
static float Neg(float x) { return -x; }
static float Round(float x) { return rint(x); }
static float Rsqrt(float x) { return rsqrt(x); }
static float Sigmoid(float x) { return 1 / (1 + exp(-x)); }
static float Sign(float x) { return isnan(x) ? x : sign(x); }
static float Sin(float x) { return sin(x); }
static float Sqrt(float x) { return sqrt(x); }
static float Square(float x) { return x * x; }
static float TanH(float x) { return tanh(x); }
static float GeluTanH(float x) { return x * Sigmoid(M_2_SQRTPI_F * M_SQRT2_F * (x + 0.044715f * x * x * x)); }

static float Add(float a, float b) { return a + b; }
static float Atan2(float a, float b) { return atan2(a, b); }
static float Div(float a, float b) { return divide(a, b); }
static float FloorDiv(float a, float b) { return floor(divide(a, b)); }
static float Maximum(float a, float b) { return greatest(a, b); }
static float Minimum(float a, float b) { return least(a, b); }
static float Mul(float a, float b) { return a * b; }
static float Power(float a, float b) { return pow(a, b); }
static float Prelu(float x, float slope) { return x < 0 ? x * slope : x; }
static float SqDiff(float a, float b) { return Square(a - b); }
static float Sub(float a, float b) { return a - b; }
static float FloorMod(float a, float b) {
  const float remainder = fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static float Equal(float a, float b) { return a == b; }
static float Greater(float a, float b) { return a > b; }
static float GreaterOrEqual(float a, float b) { return a >= b; }
static float Less(float a, float b) { return a < b; }
static float LessOrEqual(float a, float b) { return a <= b; }
static float NotEqual(float a, float b) { return a != b; }

static float finish(float v, int i EPILOGUE_PARAMETERS) {
  EPILOGUE
  return v;
}

#define FINISH_QUAD(f, v, i)                                                 \
  (float4)(f(v.s0, i EPILOGUE_ARGUMENTS), f(v.s1, i + 1 EPILOGUE_ARGUMENTS), \
           f(v.s2, i + 2 EPILOGUE_ARGUMENTS), f(v.s3, i + 3 EPILOGUE_ARGUMENTS))

// A kernel's parameters begin with these: the output, then whatever the epilogue reads.
#define OUTPUT global Y_TYPE *restrict y EPILOGUE_PARAMETERS
#define OUTPUT_ARGUMENTS y EPILOGUE_ARGUMENTS

static void emit(OUTPUT, int i, float v) { STORE(Y_TYPE, y, i, finish(v, i EPILOGUE_ARGUMENTS)); }

// Emits channels `channel` to `channel + 3` of a run of `count` that starts at element `start`.
static void emit_quad(OUTPUT, int start, int channel, int count, float4 v) {
  const int i = start + channel;
  if (count % 4 == 0) {
    STORE4(Y_TYPE, y, i, FINISH_QUAD(finish, v, i));
    return;
  }
  emit(OUTPUT_ARGUMENTS, i, v.s0);
  if (channel + 1 < count) emit(OUTPUT_ARGUMENTS, i + 1, v.s1);
  if (channel + 2 < count) emit(OUTPUT_ARGUMENTS, i + 2, v.s2);
  if (channel + 3 < count) emit(OUTPUT_ARGUMENTS, i + 3, v.s3);
}
