// What every kernel shares. Sizes, types and index expressions arrive as macros, ahead of this text.

// A fused multiply-add rounds once where CpuRef rounds twice. Sums that may fuse call mad().
#pragma OPENCL FP_CONTRACT OFF

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define UNROLL _Pragma("unroll")
#define GROUP_OF(size) __attribute__((reqd_work_group_size(size, 1, 1)))

// Stored values travel as floats, which hold every 8-bit and 16-bit integer exactly.
// The forms ending in 4 move elements i to i + 3, where i is a multiple of 4.
#define LOAD(type, p, i) PASTE(load_, type)(p, i)
#define LOAD4(type, p, i) PASTE(load4_, type)(p, i)
#define STORE(type, p, i, v) PASTE(store_, type)(p, i, v)
#define STORE4(type, p, i, v) PASTE(store4_, type)(p, i, v)

#define DEFINE_ACCESS(T)                                              \
  static float load_##T(global const T *p, int i) { return p[i]; }    \
  static float4 load4_##T(global const T *p, int i) {                 \
    return convert_float4(*(global const T##4 *)(p + i));             \
  }                                                                   \
  static void store_##T(global T *p, int i, float v) { p[i] = (T)v; } \
  static void store4_##T(global T *p, int i, float4 v) { *(global T##4 *)(p + i) = convert_##T##4(v); }

DEFINE_ACCESS(uchar)
DEFINE_ACCESS(char)
DEFINE_ACCESS(ushort)
DEFINE_ACCESS(short)
DEFINE_ACCESS(float)

#ifdef HAS_HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
DEFINE_ACCESS(half)
static float round_half(float v) { return (half)v; }
#else
static float load_half(global const half *p, int i) { return vload_half(i, p); }
static float4 load4_half(global const half *p, int i) { return vloada_half4(0, p + i); }
static void store_half(global half *p, int i, float v) { vstore_half_rte(v, i, p); }
static void store4_half(global half *p, int i, float4 v) { vstorea_half4_rte(v, 0, p + i); }
static float round_half(float v) {
  ushort bits;
  vstore_half_rte(v, 0, (private half *)&bits);
  return vload_half(0, (private const half *)&bits);
}
#endif

// a / b, correctly rounded: OpenCL's own division may be 2.5 units in the last place away.
// One Newton step leaves two neighbours to choose from, and their exact remainders decide.
static float divide(float a, float b) {
  float q = a / b;
  const float correction = fma(-q, b, a) / b;
  if (!isnormal(q) || !isfinite(correction)) return q;
  q += correction;
  const float remainder = fma(-q, b, a);
  const float other = nextafter(q, (remainder > 0) == (b > 0) ? INFINITY : -INFINITY);
  return fabs(fma(-other, b, a)) < fabs(remainder) ? other : q;
}

// Unlike fmax and fmin, these pass NaN on, as NumPy does.
static float greatest(float a, float b) { return a > b || isnan(a) ? a : b; }
static float least(float a, float b) { return a < b || isnan(a) ? a : b; }
#define SUM(a, b) ((a) + (b))
#define PRODUCT(a, b) ((a) * (b))

// Combines `value` over SPLIT work-items that lie `stride` apart in their group, and gives each the
// result. SPLIT is a power of two, and `part` is this item's place among them.
#define COMBINE_PARTS(combine, value, scratch, part, stride)                                   \
  if (SPLIT > 1) {                                                                             \
    const int own = get_local_id(0);                                                           \
    scratch[own] = value;                                                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                                              \
    for (int reach = SPLIT / 2; reach > 0; reach /= 2) {                                       \
      if (part < reach) scratch[own] = combine(scratch[own], scratch[own + reach * (stride)]); \
      barrier(CLK_LOCAL_MEM_FENCE);                                                            \
    }                                                                                          \
    value = scratch[own - part * (stride)];                                                    \
  }
