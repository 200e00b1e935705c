// Elementary functions on vectors, good to a few units in the last place of the result or the argument.
#pragma once
#include <math.h>

#include "kernel.h"

#define EACH_LANE(expression)                                             \
  ({                                                                      \
    vf32 lanes_ = {0};                                                    \
    for (int lane = 0; lane < LANES; lane++) lanes_[lane] = (expression); \
    lanes_;                                                               \
  })

INLINE vf32 magnitude(vf32 x) { return (vf32)((vi32)x & INT32_MAX); }
INLINE vf32 with_sign_of(vf32 x, vf32 positive) { return (vf32)((vi32)positive | ((vi32)x & INT32_MIN)); }
INLINE vf32 bounded(vf32 x, float low, float high) { return at_most(at_least(x, splat(low)), splat(high)); }

// NaN if either is. `at_least` keeps only its first operand's.
INLINE vf32 maximum(vf32 a, vf32 b) { return (vf32)((vi32)at_least(a, b) | (b != b)); }
INLINE vf32 minimum(vf32 a, vf32 b) { return (vf32)((vi32)at_most(a, b) | (b != b)); }

// From 2^23 up, every float is whole.
INLINE vf32 nearest_whole(vf32 x) {
  const vf32 size = magnitude(x);
  return with_sign_of(x, choose(size < 0x1p23f, size + 0x1p23f - 0x1p23f, size));
}

INLINE vf32 round_down(vf32 x) {
  const vf32 whole = nearest_whole(x);
  return whole + to_float(whole > x);
}

#define POLYNOMIAL(x, ...)                                                \
  ({                                                                      \
    const float terms_[] = {__VA_ARGS__}; /* The highest power first. */  \
    vf32 value_ = splat(terms_[0]);                                       \
    UNROLL for (unsigned i = 1; i < sizeof terms_ / sizeof *terms_; i++) { \
      value_ = multiply_add(value_, x, splat(terms_[i]));                 \
    }                                                                     \
    value_;                                                               \
  })

// exp(x) = power * (1 + rest), with `power` a power of 2, for x in -87..88. The polynomial is minimax.
INLINE vf32 split_exp(vf32 x, vf32 *power) {
  const vf32 shifted = multiply_add(x, splat(1.44269504f), splat(0x1.8p23f + 127));
  const vf32 n = shifted - (0x1.8p23f + 127);
  *power = (vf32)((vi32)shifted << 23);
  const vf32 r = multiply_add(n, splat(-0.693147181f), x);
  return multiply_add(POLYNOMIAL(r, 0.00831252418f, 0.0418901215f, 0.166671145f, 0.499992317f), r * r, r);
}

INLINE vf32 bounded_exp(vf32 x) {
  vf32 power;
  const vf32 rest = split_exp(bounded(x, -87, 87), &power);
  return multiply_add(power, rest, power);
}

// Squaring overflows and underflows where exp does.
INLINE vf32 exponential(vf32 x) {
  const vf32 root = bounded_exp(x * 0.5f);
  return root * root;
}

INLINE vf32 exp_less_one(vf32 x) {
  vf32 power;
  const vf32 rest = split_exp(bounded(x, -87, 87), &power);
  return multiply_add(power, rest, power - 1);
}

INLINE vf32 sigmoid(vf32 x) { return 1 / (1 + bounded_exp(-x)); }

// The minimax ratio of these degrees up to 8.5. Beyond that it rises past 1.
INLINE vf32 hyperbolic_tangent(vf32 x) {
  const vf32 t = bounded(x, -16, 16), s = t * t;
  const vf32 above = POLYNOMIAL(s, 1.42691905e-8f, 2.12510149e-5f, 3.53402498e-3f, 0.134132453f, 1);
  const vf32 below = POLYNOMIAL(s, 8.14510737e-7f, 3.34886180e-4f, 2.60227441e-2f, 0.467465681f, 1);
  return bounded(t * above / below, -1, 1);
}

// x = 2^e m with m within a factor of sqrt 2 of 1, and ln m = 2 atanh((m - 1) / (m + 1)).
INLINE vf32 logarithm(vf32 x) {
  const vi32 tiny = x < 0x1p-126f, bits = (vi32)choose(tiny, x * 0x1p24f, x);
  const vi32 exponent = (bits - 0x3f3504f3) >> 23;
  const vf32 m = (vf32)(bits - exponent * (1 << 23)), s = (m - 1) / (m + 1);
  const vf32 series = s * POLYNOMIAL(s * s, 2 / 9.f, 2 / 7.f, 2 / 5.f, 2 / 3.f, 2);
  const vf32 result = multiply_add(to_float(exponent - (tiny & 24)), splat(0.693147181f), series);
  const vf32 special = choose(x == 0, splat(-INFINITY), choose(x < 0, splat(NAN), x));
  return choose((x > 0) & (x < INFINITY), result, special);
}

// sin(x + turns * pi), for `turns` of 0 or 1/2. The C library takes arguments too large to reduce here.
INLINE vf32 sine(vf32 x, float turns) {
  if (any_lane(magnitude(x) > 4096)) return EACH_LANE(turns ? cosf(x[lane]) : sinf(x[lane]));
  const vf32 shifted = multiply_add(x, splat(0.318309886f), splat(turns)) + 0x1.8p23f;
  const vf32 n = shifted - 0x1.8p23f - turns, near = multiply_add(n, splat(-3.140625f), x);
  const vf32 r = multiply_add(n, splat(-1.50995799e-7f), multiply_add(n, splat(-9.67502594e-4f), near));
  const vf32 series = POLYNOMIAL(r * r, -1 / 39916800.f, 1 / 362880.f, -1 / 5040.f, 1 / 120.f, -1 / 6.f, 1);
  return (vf32)((vi32)(r * series) ^ (vi32)shifted << 31);
}

// With the minimax ratio of these degrees for the normal distribution, which is within 1e-7 of 0 or 1
// beyond 5.3.
INLINE vf32 gelu(vf32 x) {
  const vf32 t = at_most(x, splat(5.3f)), s = t * t;
  const vf32 above =
      POLYNOMIAL(s, 5.71659784e-6f, 3.11153412e-4f, 5.51345144e-3f, 4.94456668e-2f, 0.398942214f);
  const vf32 below =
      POLYNOMIAL(s, 4.88779137e-7f, 1.10925276e-4f, 2.69448364e-3f, 3.72612452e-2f, 0.290605931f, 1);
  return x * (vf32)((vi32)multiply_add(t, above / below, splat(0.5f)) & (x > -5.3f));
}

// The C library takes negative bases, and results so large or small that the product would lose digits.
INLINE vf32 raised(vf32 base, vf32 exponent) {
  const vf32 product = logarithm(base) * exponent;
  if (any_lane(~(magnitude(product) < 16))) return EACH_LANE(powf(base[lane], exponent[lane]));
  return bounded_exp(product);
}
