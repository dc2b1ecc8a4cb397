#pragma once

// What convolutions and dense layers have in common: weights, a bias and an output stage.

#include "onnx/call.hpp"

namespace vtakit::onnx {

struct Layer {
  /// Without a bias. It is quantised if both its input and its weights are.
  std::variant<Convolution, FloatConvolution> convolution;
  /// What it reads: the input, or the integers that the input was dequantised from.
  Flow source;
  ValueId input = 0;
  /// For each filter, the real value of 1 in its sums.
  std::vector<float> units;
  /// The result: the shape in which it is stored, with the filters last; the transpose of the
  /// model's tensor that this is; and the model's shape for it.
  Shape stored;
  Axes axes;
  Shape shape;
};

/// Makes a layer of an input and weights, both float32.
using LayerReader = Layer (*)(Call& call, const Flow& x, const Flow& weights);

/// A layer with `weights`, which are filters x height x width x channels, and no geometry yet.
Layer layer_with(Call& call, const Flow& x, const Flow& weights);

/// The layer's real results. Input `bias`, if there is one, is int32 in the layer's units.
Flow real_result(Call& call, Layer layer, std::optional<std::size_t> bias = {});

/// These two read the inputs that QLinearConv and QLinearMatMul, and ConvInteger and
/// MatMulInteger, have in common. The weights may have parameters for each index of `axis`.
Flow qlinear_layer(Call& call, LayerReader reader, int64_t axis, std::optional<std::size_t> bias);
Flow integer_layer(Call& call, LayerReader reader, int64_t axis);

}  // namespace vtakit::onnx
