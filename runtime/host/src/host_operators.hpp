#pragma once

// The operators that run on the host. A Graph has checked their inputs.

#include <cmath>
#include <span>

#include "vtakit/runtime/operators.hpp"

namespace vtakit {

/// These two are NaN if either operand is.
template <class T>
T minimum_of(T a, T b) {
  return b < a || std::isnan(b) ? b : a;
}
template <class T>
T maximum_of(T a, T b) {
  return b > a || std::isnan(b) ? b : a;
}

using Operands = std::span<const AnyTensor* const>;

/// For anything but a convolution or a maximum pool of int8. The caller gives the result its shape.
AnyTensor run_on_host(const Operator& operation, Operands inputs);

AnyTensor broadcast(const AnyTensor& input, const Shape& shape);
AnyTensor concatenate(const Concatenate& operation, Operands parts);
AnyTensor pad(const Pad& operation, const AnyTensor& input);
AnyTensor transpose(const Transpose& operation, const AnyTensor& input);
AnyTensor slice(const StridedSlice& operation, const AnyTensor& input);
AnyTensor repeat(const Repeat& operation, AnyTensor input);
AnyTensor resize(const Resize& operation, const AnyTensor& input);

AnyTensor look_up(const Lookup& operation, const AnyTensor& input);
AnyTensor multiply(const Multiply& operation, const AnyTensor& a, const AnyTensor& b);
AnyTensor calculate(Arithmetic kind, const AnyTensor& a, const AnyTensor& b);
AnyTensor map(const Map& operation, const AnyTensor& input);
AnyTensor clip(const Clip& bounds, const AnyTensor& input);
AnyTensor quantize(const Quantize& operation, const AnyTensor& input);
AnyTensor dequantize(const Dequantize& operation, const AnyTensor& input);
AnyTensor quantize(const DynamicQuantize& operation, const AnyTensor& input);

Tensor<float> run_pool(const Pool& pool, const Tensor<float>& input);
Tensor<float> run_softmax(const Softmax& softmax, const Tensor<float>& input);
Tensor<int8_t> run_softmax(const Softmax& softmax, const Tensor<int8_t>& input);

}  // namespace vtakit
