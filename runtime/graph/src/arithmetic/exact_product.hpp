#pragma once

// The scales of the operators that multiply two tensors, each in the precision of its framework.

#include "arithmetic/fixed_point.hpp"
#include "vtakit/runtime/operators.hpp"

namespace vtakit {

/// Of two bytes, each less its zero point.
inline constexpr int64_t largest_product = int64_t{255} * 255;

inline Multiplier multiplier_of(const Multiply& op) {
  const double exact = double{op.a.scale} * op.b.scale / op.product.scale;
  switch (op.product.rounding) {
    case Rounding::tflite: return Multiplier::from(op.a.scale * op.b.scale / op.product.scale);
    case Rounding::litert: return Multiplier::from(exact);
    case Rounding::onnx: break;
  }
  return Multiplier::from(exact, Rounding::onnx);
}

inline Multiplier multiplier_of(const MatMul& op) {
  const float sum_scale = op.a.scale * op.b.scale;
  return op.product.rounding == Rounding::onnx
             ? Multiplier::from(sum_scale / op.product.scale, Rounding::onnx)
             : Multiplier::from(double{sum_scale} / op.product.scale);
}

/// TFLite rescales each side of a PRELU by itself.
struct ExactPrelu {
  explicit ExactPrelu(const Prelu& op)
      : level(Multiplier::from(op.from.scale / op.to.scale)),
        sloped(Multiplier::from(op.from.scale * op.slopes.scale / op.to.scale)) {}

  /// All three are without their zero points.
  int64_t operator()(int64_t x, int64_t slope) const {
    return x < 0 ? sloped.apply(x * slope) : level.apply(x);
  }

  Multiplier level;
  Multiplier sloped;
};

/// The difference is taken in 64ths of the coarser input's step, so that its square fits 32 bits.
struct ExactSquare {
  static constexpr int extra_bits = 7;

  explicit ExactSquare(const SquaredDifference& op)
      : common_scale(2.0 * std::max(op.a.scale, op.b.scale)),
        to_output(Multiplier::from(common_scale * common_scale /
                                   std::ldexp(double{op.square.scale}, 2 * extra_bits))) {}

  Multiplier to_common(const Quantization& from) const {
    return Multiplier::from(from.scale / common_scale);
  }

  double common_scale;
  Multiplier to_output;
};

}  // namespace vtakit
