#include "arithmetic/exponentials.hpp"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include "arithmetic/fixed_point.hpp"

namespace vtakit {

Exponentials::Exponentials(double factor) {
  using Exponent = gemmlowp::FixedPoint<int32_t, 5>;
  constexpr int fraction_bits = Exponent::kFractionalBits;
  const auto to_exponent =
      Multiplier::from(std::min(std::ldexp(factor, fraction_bits), static_cast<double>(int32_max)));
  // Beyond it the exponent would not fit, and the exponential counts as 0.
  const int64_t radius = (int64_t{31} << fraction_bits) >> to_exponent.exponent;
  exponents.fill(int32_min);
  for (int64_t distance = 0; distance <= std::min<int64_t>(radius, 255); ++distance) {
    exponents[distance] = to_exponent.apply(-distance);
    const auto exponent = Exponent::FromRaw(static_cast<int32_t>(exponents[distance]));
    values[distance] = gemmlowp::exp_on_negative_values(exponent).raw();
  }
}

uint64_t Exponentials::sum_of(std::span<const int8_t> row, int8_t largest) const {
  uint64_t sum = 0;
  for (const int8_t value : row) sum += rounding_shift(values[largest - value], sum_shift);
  return sum;
}

}  // namespace vtakit
