#pragma once

// The frameworks' integer arithmetic. Arguments fit in 32 bits, so that products fit in 64.

#include <algorithm>
#include <cmath>
#include <limits>

#include "vtakit/runtime/quantization.hpp"

namespace vtakit {

inline constexpr int64_t int32_min = std::numeric_limits<int32_t>::min();
inline constexpr int64_t int32_max = std::numeric_limits<int32_t>::max();

/// sqrt(1/2), with 31 bits after the point.
inline constexpr int64_t root_of_half = 1518500250;

/// a * b / 2^31, to nearest with ties upwards.
constexpr int64_t high_product(int64_t a, int64_t b) { return (a * b + (int64_t{1} << 30)) >> 31; }

/// value / 2^bits, to nearest with ties away from zero.
constexpr int64_t rounding_shift(int64_t value, int bits) {
  return bits == 0 ? value : (value + (int64_t{1} << (bits - 1)) - (value < 0 ? 1 : 0)) >> bits;
}

/// A scale as mantissa * 2^(exponent - 31), with a mantissa below 2^31.
struct Multiplier {
  int64_t mantissa = 0;
  int exponent = 0;
  Rounding rounding = Rounding::tflite;
  /// What the mantissa lacks of the scale's 53 bits. Only LiteRT's rounding counts it.
  double residue = 0;

  /// `scale` is finite and not negative. The mantissa is at least 2^30, or else 0.
  static Multiplier from(double scale, Rounding rounding = Rounding::tflite);

  /// 1 / sqrt(value), as TFLite approximates it. That of 0 counts as 1.
  static Multiplier inverse_root(int32_t value);

  /// Times 2^bits.
  Multiplier shifted(int bits) const { return {mantissa, exponent + bits, rounding, residue}; }

  /// At most 2^32, beyond which all results saturate.
  double scale() const {
    return std::ldexp(static_cast<double>(mantissa) + residue, std::min(exponent, 32) - 31);
  }

  /// The shifts before and after the product. A single rounding happens in the second.
  int right_shift() const { return std::max(-exponent, rounding == Rounding::onnx ? 1 : 0); }
  int left_shift() const { return exponent + right_shift(); }

  /// value * scale, rounded. A result beyond 2^28 may saturate.
  int64_t apply(int64_t value) const {
    if (rounding == Rounding::litert) {
      return std::llround(std::clamp(static_cast<double>(value) * scale(), -0x1p31, 0x1p31));
    }
    const int64_t widened = std::clamp(value << std::min(left_shift(), 31), int32_min, int32_max);
    if (rounding == Rounding::onnx) return ((widened * mantissa >> (30 + right_shift())) + 1) >> 1;
    return rounding_shift(high_product(widened, mantissa), right_shift());
  }

  auto operator<=>(const Multiplier&) const = default;
};

}  // namespace vtakit
