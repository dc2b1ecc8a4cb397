#pragma once

// The softmax, and its logarithm.

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include "arithmetic/exponentials.hpp"
#include "arithmetic/fixed_point.hpp"
#include "kernels/kernel.hpp"

namespace vtakit::host {

inline Tensor<float> softmax_of(const Softmax& softmax, const Tensor<float>& input) {
  return each_row(input, [&](std::span<float> row) {
    const float largest = std::ranges::max(row);
    double sum = 0;
    for (float& value : row) {
      value = std::exp((value - largest) * static_cast<float>(softmax.factor));
      sum += value;
    }
    for (float& value : row) value /= static_cast<float>(sum);
  });
}

inline Tensor<int8_t> softmax_of(const Softmax& softmax, const Tensor<int8_t>& input) {
  using Fraction = gemmlowp::FixedPoint<int32_t, 0>;
  const Exponentials table(softmax.factor);
  return each_row(input, [&](std::span<int8_t> row) {
    const int8_t largest = std::ranges::max(row);
    const uint64_t sum = table.sum_of(row, largest);

    // The sum is (1 + x) * 2^(bits - 20), where x is what follows its leading bit.
    const int bits = 64 - std::countl_zero(sum);
    const auto x = Fraction::FromRaw(static_cast<int32_t>(sum << (65 - bits) >> 33));
    const int64_t reciprocal = gemmlowp::one_over_one_plus_x_for_x_in_0_1(x).raw();
    for (int8_t& value : row) {
      // From Q0.31 to 256ths, and divided by that power of two.
      const int64_t share =
          rounding_shift(high_product(reciprocal, table.values[largest - value]), 23 + bits - 20);
      value = static_cast<int8_t>(std::min<int64_t>(share - 128, 127));
    }
  });
}

inline AnyTensor run(const Softmax& softmax, Tensors inputs) {
  if (type_of(*inputs[0]) == ElementType::int8)
    return softmax_of(softmax, typed<int8_t>(inputs[0]));
  return softmax_of(softmax, typed<float>(inputs[0]));
}

/// The logarithm, in Q5.26, of a number of at least 1 with 19 bits after the point.
///
/// It is written as r * 2^(k + 1/4), where k is a multiple of 1/2 and r lies between sqrt(1/2) and
/// 1. Then log(r * 2^(1/4)) is near 0, and a quotient of two polynomials with TFLite's
/// coefficients.
inline int64_t fixed_point_log(uint64_t number) {
  // TFLite's own sums end at 31 bits.
  const int excess = std::max(33 - std::countl_zero(number), 0);
  const auto x = static_cast<int64_t>(number >> excess);
  const auto headroom = [](int64_t value) {
    return std::countl_zero(static_cast<uint32_t>(value)) - 1;
  };
  const int whole = headroom(x);
  const int halved = headroom(high_product(x, root_of_half));
  const int64_t r = std::min({2 * high_product(x << whole, root_of_half), x << halved, int32_max});
  const int64_t quarters = 4 * excess + std::max(45 - 4 * whole, 47 - 4 * halved);

  constexpr int64_t centre = 1805811301;  // 2^(-1/4)
  constexpr int64_t log_of_2 = 1488522236;
  const int64_t mean = (r + centre + 1) / 2;
  const int64_t q = 2 * (r - centre);
  const int64_t square = high_product(q, q);
  const int64_t numerator = high_product(q, r) + high_product(high_product(q, square), 117049297);
  const int64_t beyond_one = high_product(mean, 1057819769 + q + high_product(127690142, square)) +
                             high_product(638450708, q);
  const auto fraction = gemmlowp::FixedPoint<int32_t, 0>::FromRaw(static_cast<int32_t>(beyond_one));
  const int64_t reciprocal = gemmlowp::one_over_one_plus_x_for_x_in_0_1(fraction).raw();
  return 2 * (high_product(quarters << 23, log_of_2) +
              high_product(rounding_shift(numerator, 6), reciprocal));
}

inline AnyTensor run(const LogSoftmax& op, Tensors inputs) {
  if (type_of(*inputs[0]) == ElementType::float32) {
    return each_row(typed<float>(inputs[0]), [](std::span<float> row) {
      const float largest = std::ranges::max(row);
      float sum = 0;  // Not wider, so that it rounds as TFLite's does.
      for (const float value : row) sum += std::exp(value - largest);
      const float log_of_sum = std::log(sum);
      for (float& value : row) value = value - largest - log_of_sum;
    });
  }
  const Exponentials table(op.scale);
  return each_row(typed<int8_t>(inputs[0]), [&](std::span<int8_t> row) {
    const int8_t largest = std::ranges::max(row);
    const int64_t log_of_sum = fixed_point_log(table.sum_of(row, largest));
    for (int8_t& value : row) {
      // From Q5.26 to 16ths.
      value = clamped(127 + rounding_shift(table.exponents[largest - value] - log_of_sum, 22), {});
    }
  });
}

}  // namespace vtakit::host
