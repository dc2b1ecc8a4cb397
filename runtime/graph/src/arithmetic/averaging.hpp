#pragma once

// How the frameworks take an int8 average, for the device and the host alike.

#include "arithmetic/fixed_point.hpp"
#include "vtakit/runtime/operators.hpp"
#include "windows/window_axis.hpp"

namespace vtakit {

/// How many of a window's taps lie on the image, and how many on that or on real zeros.
struct TapCounts {
  int64_t inside = 0;
  int64_t counted = 0;

  /// Those of the rows times those of the columns are the window's.
  TapCounts operator*(const TapCounts& across) const {
    return {inside * across.inside, counted * across.counted};
  }
  auto operator<=>(const TapCounts&) const = default;
};

/// Along one axis. `with_zeros` takes the pool's real zeros for image.
inline TapCounts tap_counts(const WindowAxis& axis, const WindowAxis& with_zeros, int64_t output) {
  return {axis.taps_inside(output).count, with_zeros.taps_inside(output).count};
}

/// A hair over 1 / count, which sends ties away from zero and moves nothing else.
Multiplier reciprocal_of(int64_t count);

/// From the sum of the stored values under a window to the result, but for the clamp:
/// zero_point + multiplier * (sum + offset).
struct Averaging {
  /// `pool` is an average or a mean.
  Averaging(const Pool& pool, TapCounts taps);

  int64_t operator()(int64_t sum) const;

  int64_t count;
  int64_t offset;
  Multiplier multiplier;
  int32_t zero_point;
  /// With one scale in and out, exact ties are common, and ONNX's all going upwards would bias the
  /// result. They then go to the even quotient, which `multiplier` alone cannot do.
  bool ties_to_even;
};

}  // namespace vtakit
