#pragma once

// Operators that look at all of an axis, as softmax does.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include "arithmetic/fixed_point.hpp"
#include "kernels/kernel.hpp"

namespace vtakit::host {

inline Tensor<float> softmax_of(const Softmax& softmax, const Tensor<float>& input) {
  const int64_t classes = as_image(input.shape).channels;
  Tensor<float> output = input;
  for (int64_t first = 0; first < std::ssize(output.values); first += classes) {
    const std::span row(&output.values[first], classes);
    const float largest = std::ranges::max(row);
    double sum = 0;
    for (float& value : row) {
      value = std::exp((value - largest) * static_cast<float>(softmax.factor));
      sum += value;
    }
    for (float& value : row) value /= static_cast<float>(sum);
  }
  return output;
}

// TFLite's int8 softmax is gemmlowp's fixed point throughout; floating point would differ now and
// then. Qm.n is a number with m bits before the binary point and n after it.

/// exp(-factor * distance) in Q0.31, for each distance that a byte can have from its row's maximum.
inline std::array<int64_t, 256> exponentials(double factor) {
  using Exponent = gemmlowp::FixedPoint<int32_t, 5>;
  constexpr int fraction_bits = Exponent::kFractionalBits;
  const auto to_exponent =
      Multiplier::from(std::min(std::ldexp(factor, fraction_bits), static_cast<double>(int32_max)));
  // Beyond it the exponent would not fit, and the exponential counts as 0.
  const int64_t radius = (int64_t{31} << fraction_bits) >> to_exponent.exponent;
  std::array<int64_t, 256> table{};
  for (int64_t distance = 0; distance <= std::min<int64_t>(radius, 255); ++distance) {
    const auto exponent = Exponent::FromRaw(static_cast<int32_t>(to_exponent.apply(-distance)));
    table[distance] = gemmlowp::exp_on_negative_values(exponent).raw();
  }
  return table;
}

inline Tensor<int8_t> softmax_of(const Softmax& softmax, const Tensor<int8_t>& input) {
  using Fraction = gemmlowp::FixedPoint<int32_t, 0>;
  const auto table = exponentials(softmax.factor);
  const int64_t classes = as_image(input.shape).channels;
  Tensor<int8_t> output = input;
  for (int64_t first = 0; first < std::ssize(output.values); first += classes) {
    const std::span row(&output.values[first], classes);
    const int8_t largest = std::ranges::max(row);
    uint64_t sum = 0;  // With 19 bits after the point.
    for (const int8_t value : row) sum += rounding_shift(table[largest - value], 12);

    // The sum is (1 + x) * 2^(bits - 20), where x is what follows its leading bit.
    const int bits = 64 - std::countl_zero(sum);
    const auto x = Fraction::FromRaw(static_cast<int32_t>(sum << (65 - bits) >> 33));
    const int64_t reciprocal = gemmlowp::one_over_one_plus_x_for_x_in_0_1(x).raw();
    for (int8_t& value : row) {
      // From Q0.31 to 256ths, and divided by that power of two.
      const int64_t share =
          rounding_shift(high_product(reciprocal, table[largest - value]), 23 + bits - 20);
      value = static_cast<int8_t>(std::min<int64_t>(share - 128, 127));
    }
  }
  return output;
}

inline AnyTensor run(const Softmax& softmax, Tensors inputs) {
  if (type_of(*inputs[0]) == ElementType::int8)
    return softmax_of(softmax, typed<int8_t>(inputs[0]));
  return softmax_of(softmax, typed<float>(inputs[0]));
}

}  // namespace vtakit::host
