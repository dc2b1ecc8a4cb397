#pragma once

// The device's own arithmetic, for a core that lacks the instructions for it.

#include "vtakit/runtime/operators.hpp"

namespace vtakit {

Tensor<int8_t> rescale(const Rescale& stage, const Tensor<int32_t>& sums);
Tensor<int8_t> add(const Add& operation, const AnyTensor& a, const AnyTensor& b);
/// For an average or a mean. Every core can take a maximum.
Tensor<int8_t> average(const Pool& pool, const Tensor<int8_t>& input);

}  // namespace vtakit
