#pragma once

#include "arithmetic/fixed_point.hpp"
#include "vtakit/runtime/operators.hpp"

namespace vtakit {

/// What TFLite's MUL scales a product by. Its integer kernels work the scale out in float32.
inline Multiplier multiplier_of(const Multiply& op) {
  return Multiplier::from(op.product.rounding == Rounding::litert
                              ? double{op.a.scale} * op.b.scale / op.product.scale
                              : op.a.scale * op.b.scale / op.product.scale);
}

}  // namespace vtakit
