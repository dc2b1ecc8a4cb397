#pragma once

#include <cmath>

#include "arithmetic/fixed_point.hpp"
#include "vtakit/runtime/operators.hpp"

namespace vtakit {

/// TFLite brings both inputs of an ADD to one scale, with 20 more bits of precision, and rescales
/// their sum.
struct ExactSum {
  static constexpr int extra_bits = 20;

  explicit ExactSum(const Add& add)
      : common_scale(2.0 * std::max(add.a.scale, add.b.scale)),
        to_output(Multiplier::from(common_scale / std::ldexp(double{add.sum.scale}, extra_bits))),
        zero_point(add.sum.zero_point),
        clamp(add.clamp) {}

  Multiplier to_common(const Quantization& from) const {
    return Multiplier::from(from.scale / common_scale);
  }
  int64_t widened(const Quantization& from, int64_t stored) const {
    return to_common(from).apply((stored - from.zero_point) << extra_bits);
  }

  /// The result, from the sum or the difference of two widened inputs.
  int8_t stored(int64_t sum) const {
    return static_cast<int8_t>(
        std::clamp<int64_t>(zero_point + to_output.apply(sum), clamp.min, clamp.max));
  }

  double common_scale;
  Multiplier to_output;
  int32_t zero_point;
  Clamp clamp;
};

}  // namespace vtakit
