#pragma once

#include <span>

#include "vtakit/runtime/operators.hpp"

namespace vtakit::host {

using Tensors = std::span<const AnyTensor* const>;

/// Computes anything but a convolution or a maximum pool of int8, on inputs that a Graph has
/// checked. The caller gives the result its shape.
AnyTensor evaluate(const Operator& operation, Tensors inputs);

}  // namespace vtakit::host
