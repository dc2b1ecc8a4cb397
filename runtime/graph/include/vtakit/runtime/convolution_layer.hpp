#pragma once

#include <variant>
#include <vector>

#include "vtakit/runtime/convolution_shape.hpp"
#include "vtakit/runtime/quantization.hpp"

namespace vtakit {

/// The sums of (input - input zero point) * (weight - weight zero point) over a window. Padding
/// adds nothing.
struct Convolution {
  ImageShape input;
  /// filters x kernel height x kernel width x (input channels / groups)
  Tensor<int8_t> weights;
  /// One for each filter, or none. The output stage says where it is added.
  std::vector<int32_t> bias;
  Extent stride;
  Extent dilation;
  Padding padding;
  int64_t groups = 1;
  int32_t input_zero_point = 0;
  /// One for each filter, one for all, or none.
  std::vector<int32_t> weight_zero_points;
  /// If set, input i and tap j add to output i * stride + j * dilation - padding.
  bool transposed = false;
  /// For a transposed layer, further rows at the bottom and columns at the right.
  Extent output_padding{0, 0};

  int64_t filters() const { return weights.shape.at(0); }
  int64_t channels_per_group() const { return weights.shape.at(3); }
  std::span<const int8_t> weights_of(int64_t filter) const {
    const int64_t size = std::ssize(weights.values) / filters();
    return std::span(weights.values).subspan(filter * size, size);
  }
  int32_t bias_of(int64_t filter) const { return bias.empty() ? 0 : bias[filter]; }
  int32_t weight_zero_point(int64_t filter) const {
    if (weight_zero_points.empty()) return 0;
    return weight_zero_points[weight_zero_points.size() == 1 ? 0 : filter];
  }
  ConvolutionShape shape() const { return ConvolutionShape::of(*this); }
  Window window() const { return shape().window; }
  ImageShape output() const { return shape().output(); }
};

/// The frameworks' output stage: clamp(zero_point + round((sum + bias) * scale)).
struct Rescale {
  using Output = int8_t;
  /// Input scale * weight scale / output scale: one for each filter, or one for all.
  std::vector<double> scales;
  int32_t zero_point = 0;
  Clamp clamp;
  Rounding rounding = Rounding::tflite;

  double scale_of(int64_t filter) const { return scales[scales.size() == 1 ? 0 : filter]; }
};

/// TVM's output stage: clamp((sum >> bits) + bias). It needs no MUL.
struct Shift {
  using Output = int8_t;
  int32_t bits = 0;
  Clamp clamp{0, 127};
};

/// No output stage: sum + bias, as int32. It needs no MUL.
struct RawSums {
  using Output = int32_t;
};

using OutputStage = std::variant<Rescale, Shift, RawSums>;

/// Throws InputError for a layer that is inconsistent or over a limit.
void validate(const Convolution& layer, const OutputStage& stage = RawSums{});
void validate(const Rescale& stage, int64_t filters);

}  // namespace vtakit
