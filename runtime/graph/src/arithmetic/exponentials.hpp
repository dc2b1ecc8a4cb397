#pragma once

// TFLite's int8 softmax is gemmlowp's fixed point throughout; floating point would differ now and
// then. Qm.n is a number with m bits before the binary point and n after it.

#include <array>
#include <cstdint>
#include <span>

namespace vtakit {

/// For each distance that a byte can have from its row's maximum.
struct Exponentials {
  /// Each is rounded by so many bits before it joins its row's sum.
  static constexpr int sum_shift = 12;

  explicit Exponentials(double factor);

  /// With 19 bits after the point.
  uint64_t sum_of(std::span<const int8_t> row, int8_t largest) const;

  /// -factor * distance in Q5.26, and its exponential in Q0.31.
  std::array<int64_t, 256> exponents{};
  std::array<int64_t, 256> values{};
};

}  // namespace vtakit
