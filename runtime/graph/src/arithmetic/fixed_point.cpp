#include "arithmetic/fixed_point.hpp"

#include <algorithm>
#include <cmath>

namespace vtakit {

Multiplier Multiplier::from(double scale, Rounding rounding) {
  Multiplier multiplier{.rounding = rounding};
  multiplier.mantissa = std::llround(std::ldexp(std::frexp(scale, &multiplier.exponent), 31));
  if (multiplier.mantissa > int32_max) {
    multiplier.mantissa /= 2;
    ++multiplier.exponent;
  }
  if (rounding == Rounding::litert) {
    multiplier.residue =
        std::ldexp(scale, 31 - multiplier.exponent) - static_cast<double>(multiplier.mantissa);
  }
  return multiplier.exponent < -31 ? Multiplier{.rounding = rounding} : multiplier;
}

// Powers of 4 bring the value between 1/4 and 1, as v. From x = 1, five of Newton's steps
// x <- 3/2 x - v/2 x^3 then approach 1 / sqrt(v), with 28 bits after the point.
Multiplier Multiplier::inverse_root(int32_t value) {
  if (value <= 1) return {int32_max, 0};
  int64_t scaled = value;
  int right = 11;
  for (; scaled >= 1 << 29; ++right) scaled /= 4;
  for (; scaled < 1 << 27; --right) scaled *= 4;
  const int64_t half = rounding_shift(scaled >> 1, 1);
  int64_t x = 1 << 28;
  for (int step = 0; step < 5; ++step) {
    const int64_t cube = std::min(64 * high_product(high_product(x, x), x), int32_max);
    x = 8 * (high_product(3 << 27, x) - high_product(half, cube));
  }
  return {high_product(x, root_of_half) << std::max(-right, 0), -std::max(right, 0)};
}

}  // namespace vtakit
