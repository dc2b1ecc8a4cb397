#pragma once

#include <limits>
#include <vector>

#include "vtakit/runtime/convolution_shape.hpp"

namespace vtakit {

/// Keeps float32 values between two bounds. By default there are none.
struct Clip {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();

  static Clip relu() { return {.min = 0}; }
  bool operator==(const Clip&) const = default;
};

/// clip(bias + the sum of input * weight over a window), in float32. The other members mean what
/// those of a Convolution do.
struct FloatConvolution {
  ImageShape input;
  /// filters x kernel height x kernel width x (input channels / groups)
  Tensor<float> weights;
  /// One for each filter, or none.
  std::vector<float> bias;
  Extent stride;
  Extent dilation;
  Padding padding;
  int64_t groups = 1;
  bool transposed = false;
  Extent output_padding{0, 0};
  Clip clip;

  ConvolutionShape shape() const { return ConvolutionShape::of(*this); }
  Window window() const { return shape().window; }
  ImageShape output() const { return shape().output(); }
};

/// Of all that the host multiplies for one network: about a minute's work for float convolutions.
inline constexpr int64_t max_float_macs = int64_t{1} << 41;

/// These throw InputError for what is inconsistent or over a limit.
void validate(const Clip& clip);
void validate(const FloatConvolution& layer);

}  // namespace vtakit
