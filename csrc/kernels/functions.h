// Elementary functions on vectors, good to a few units in the last place.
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

#define POLYNOMIAL(x, ...)                                                 \
  ({                                                                       \
    const float terms_[] = {__VA_ARGS__}; /* The highest power first. */   \
    vf32 value_ = splat(terms_[0]);                                        \
    UNROLL for (unsigned i = 1; i < sizeof terms_ / sizeof *terms_; i++) { \
      value_ = multiply_add(value_, x, splat(terms_[i]));                  \
    }                                                                      \
    value_;                                                                \
  })

// exp(x) = power * (1 + rest), with `power` a power of 2, for x in -87..88.
INLINE vf32 split_exp(vf32 x, vf32 *power) {
  const vf32 shifted = multiply_add(x, splat(1.44269504f), splat(0x1.8p23f + 127));
  const vf32 n = shifted - (0x1.8p23f + 127);
  *power = (vf32)((vi32)shifted << 23);
  // ln 2 in two parts, of which the first multiplies exactly.
  const vf32 r = multiply_add(n, splat(-1.42860682e-6f), multiply_add(n, splat(-0.693145752f), x));
  return multiply_add(POLYNOMIAL(r, 1 / 720.f, 1 / 120.f, 1 / 24.f, 1 / 6.f, 0.5f), r * r, r);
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

INLINE vf32 hyperbolic_tangent(vf32 x) {
  const vf32 rise = exp_less_one(x + x);
  return rise / (rise + 2);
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
  if (FOLD(int_min, magnitude(x) > 4096)) return EACH_LANE(turns ? cosf(x[lane]) : sinf(x[lane]));
  const vf32 shifted = x * 0.318309886f + turns + 0x1.8p23f, n = shifted - 0x1.8p23f - turns;
  const vf32 r = x - n * 3.140625f - n * 9.67502594e-4f - n * 1.50995799e-7f;
  const vf32 series = POLYNOMIAL(r * r, -1 / 39916800.f, 1 / 362880.f, -1 / 5040.f, 1 / 120.f, -1 / 6.f, 1);
  return (vf32)((vi32)(r * series) ^ (vi32)shifted << 31);
}

// With erfc as in Abramowitz and Stegun's formula 7.1.26, whose error is 1.5e-7.
INLINE vf32 gelu(vf32 x) {
  const vf32 t = 1 / multiply_add(magnitude(x), splat(0.3275911f * 0.707106781f), splat(1));
  const vf32 series = POLYNOMIAL(t, 1.061405429f, -1.453152027f, 1.421413741f, -0.284496736f, 0.254829592f);
  const vf32 tail = 0.5f * t * series * bounded_exp(at_least(-0.5f * x * x, splat(-60)));
  return x * choose(x < 0, tail, 1 - tail);
}
