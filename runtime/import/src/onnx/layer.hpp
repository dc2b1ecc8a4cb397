#pragma once

// What convolutions and dense layers have in common: weights, a bias and an output stage.

#include "onnx/operator_reader.hpp"

namespace vtakit::importer::onnx {

struct Layer {
  /// Without a bias. It is quantised if both its input and its weights are.
  std::variant<Convolution, FloatConvolution> convolution;
  /// What it reads: the input, or the integers that the input was dequantised from.
  LazyTensor source;
  ValueId input = 0;
  /// For each filter, the real value of 1 in its sums.
  std::vector<float> sum_scales;
  /// For each filter, as a real value.
  std::vector<double> bias;
  /// The result: the shape in which it is stored, with the filters last; the transpose of the
  /// model's tensor that this is; and the model's shape for it.
  Shape stored;
  Axes axes;
  Shape shape;
};

/// Makes a layer of an input and weights, both float32.
using LayerReader = Layer (*)(OperatorReader& op, const LazyTensor& x, const LazyTensor& weights);

/// A layer with `weights`, which are filters x height x width x channels, and no geometry yet.
Layer layer_with(OperatorReader& op, const LazyTensor& x, const LazyTensor& weights);

/// Makes a float32 `bias` the layer's own, if it is constant and the same for all pixels. It must
/// broadcast to a tensor with the filters last.
bool take_bias(OperatorReader& op, Layer& layer, const LazyTensor& bias);
/// Input `index`, if there is one, is int32 in the scales of the layer's sums.
void take_integer_bias(OperatorReader& op, Layer& layer, std::size_t index);

LazyTensor real_result(OperatorReader& op, Layer layer);

/// These two read the inputs that QLinearConv and QLinearMatMul, and ConvInteger and
/// MatMulInteger, have in common. The weights may have parameters for each index of `axis`.
LazyTensor qlinear_layer(OperatorReader& op, LayerReader reader, int64_t axis,
                         std::optional<std::size_t> bias);
LazyTensor integer_layer(OperatorReader& op, LayerReader reader, int64_t axis);

}  // namespace vtakit::importer::onnx
