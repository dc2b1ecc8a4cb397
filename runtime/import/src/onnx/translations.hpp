#pragma once

// What the translations of several files use.

#include "onnx/operators.hpp"

namespace vtakit::importer::onnx {

// quantization.cpp

/// The real values of the integers of input `index`. Input `scale` is followed by the zero point.
/// A constant may have one of each for every index of `axis`.
LazyTensor dequantize(OperatorReader& op, std::size_t index, std::size_t scale,
                      std::optional<int64_t> axis = {});
/// The same with the scale 1.
LazyTensor subtract_zero_point(OperatorReader& op, std::size_t index,
                               std::optional<std::size_t> zero_point,
                               std::optional<int64_t> axis = {});
/// The reverse of `dequantize`. Without a zero point, the result is of `type`.
LazyTensor quantize(OperatorReader& op, const LazyTensor& x, std::size_t scale, DataType type,
                    std::optional<int64_t> axis = {});

// convolutions.cpp

/// Reads the attributes of a window over `image`, which has 1 or 2 axes besides N and C.
Window read_window(OperatorReader& op, const LazyTensor& image, const Integers& kernel);
/// NCHW, with a height of 1 for NCW.
LazyTensor as_nchw(const LazyTensor& image);
/// The reverse, for a result that is to have the rank of `input`.
LazyTensor with_rank_of(const LazyTensor& input, const LazyTensor& nchw);

// arithmetic.cpp

LazyTensor calculate(OperatorReader& op, Arithmetic kind, const LazyTensor& a, const LazyTensor& b);
/// Any operator whose `operands` broadcast, in the order of axes that moves least.
LazyTensor elementwise(OperatorReader& op, const Operator& operation,
                       std::vector<LazyTensor> operands, DataType type);

// conditions.cpp

LazyTensor is_zero(OperatorReader& op, const LazyTensor& x);

// selection.cpp

/// An operator whose result's elements are among those of its inputs, so that it does not matter
/// whether they are quantised before or after it. It works on the inputs' transposes by `axes`.
/// Any `indices` are its last input, as they are.
LazyTensor selected(OperatorReader& op, const Operator& operation,
                    const std::vector<LazyTensor>& inputs, const Axes& axes,
                    std::optional<ValueId> indices = {});

// shapes.cpp

/// Whether each of `rank` axes is among `axes`, which may count from the end.
std::vector<bool> chosen_axes(const Integers& axes, std::size_t rank);

// A translation that takes its operand as an argument serves both a float operator and its QLinear
// twin, which is the same between a DequantizeLinear and a QuantizeLinear.

using Unary = LazyTensor (*)(OperatorReader&, const LazyTensor&);

template <Unary Translate>
LazyTensor of_float(OperatorReader& op) {
  return Translate(op, op.input(0, {DataType::float32}));
}

template <Unary Translate>
LazyTensor qlinear(OperatorReader& op) {
  const LazyTensor y = Translate(op, dequantize(op, 0, 1));
  return quantize(op, y, 3, op.input(0).type);
}

}  // namespace vtakit::importer::onnx
