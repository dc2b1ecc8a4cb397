#include <stdexcept>

#include "host_operators.hpp"
#include "quantized_layers.hpp"

namespace vtakit {

AnyTensor run_on_host(const Operator& operation, Operands inputs) {
  const AnyTensor& input = *inputs.front();
  const auto* floats = std::get_if<Tensor<float>>(&input);
  const auto needs_compiling = []() -> AnyTensor {
    throw InternalError("a layer that must be compiled was run as it is");
  };
  return std::visit(Overloaded{
                        [&](const QuantizedConvolution&) { return needs_compiling(); },
                        [&](const Add& op) -> AnyTensor { return add(op, input, *inputs[1]); },
                        [&](const Rescale& op) -> AnyTensor {
                          return rescale(op, std::get<Tensor<int32_t>>(input));
                        },
                        [&](const Pool& op) -> AnyTensor {
                          if (floats) return run_pool(op, *floats);
                          return average(op, std::get<Tensor<int8_t>>(input));
                        },
                        [&](const Reshape&) { return input; },
                        [&](const Concatenate& op) { return concatenate(op, inputs); },
                        [&](const Pad& op) { return pad(op, input); },
                        [&](const Transpose& op) { return transpose(op, input); },
                        [&](const StridedSlice& op) { return slice(op, input); },
                        [&](const Repeat& op) { return repeat(op, input); },
                        [&](const Resize& op) { return resize(op, input); },
                        [&](const Lookup& op) { return look_up(op, input); },
                        [&](const Multiply& op) { return multiply(op, input, *inputs[1]); },
                        [&](const Softmax& op) -> AnyTensor {
                          if (floats) return run_softmax(op, *floats);
                          return run_softmax(op, std::get<Tensor<int8_t>>(input));
                        },
                        [&](const Quantize& op) { return quantize(op, input); },
                        [&](const Dequantize& op) { return dequantize(op, input); },
                        [&](const DynamicQuantize& op) { return quantize(op, input); },
                        [&](Arithmetic kind) { return calculate(kind, input, *inputs[1]); },
                        [&](const Map& op) { return map(op, input); },
                        [&](const FloatConvolution&) { return needs_compiling(); },
                        [&](const Clip& op) { return clip(op, input); },
                    },
                    operation);
}

}  // namespace vtakit
