#pragma once

// An `Interpolate` of int8. Each of four stored values is multiplied by a share of a row and one of
// a column. Their sum, the mixture, is exact in units of 2^-20.

#include "arithmetic/fixed_point.hpp"
#include "vtakit/runtime/operators.hpp"

namespace vtakit {

inline constexpr int mixture_bits = 2 * Interpolate::share_bits;

/// From a mixture, less the input's zero point, to steps of the result. For ONNX's rounding.
inline Multiplier multiplier_of(const Interpolate& op) {
  return Multiplier::from(std::ldexp(double{op.from.scale / op.to.scale}, -mixture_bits),
                          Rounding::onnx);
}

}  // namespace vtakit
