#pragma once

// The device's operators from their definitions, apart from the runtime's own arithmetic.

#include "vtakit/runtime/graph.hpp"

namespace vtakit::test {

/// value * scale, as each framework's rescale rounds it.
int64_t plain_scale(int64_t value, double scale, Rounding rounding = Rounding::tflite);

Tensor<int8_t> plain_pool(const Pool& pool, const Tensor<int8_t>& input);
/// The two have one shape.
Tensor<int8_t> plain_add(const Add& add, const Tensor<int8_t>& a, const Tensor<int8_t>& b);
/// For TFLite's rounding, and inputs of three axes, the first of which may broadcast.
Tensor<int8_t> plain_mat_mul(const MatMul& op, const Tensor<int8_t>& a, const Tensor<int8_t>& b);

/// Node by node, with no planning and no device.
std::vector<AnyTensor> plain_run(const Graph& graph, const std::vector<AnyTensor>& inputs);

}  // namespace vtakit::test
