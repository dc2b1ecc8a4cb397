#pragma once

#include "vtakit/runtime/window.hpp"

namespace vtakit {

/// Which inputs each output of a convolution reads, whatever the types of its values.
struct ConvolutionShape {
  ImageShape input;
  int64_t filters = 1;
  Window window;
  int64_t groups = 1;
  bool transposed = false;
  Extent output_padding{0, 0};

  /// Of a Convolution or a FloatConvolution, whose weights have four axes.
  template <class Layer>
  static ConvolutionShape of(const Layer& layer) {
    const Shape& kernel = layer.weights.shape;
    const Window window{{kernel.at(1), kernel.at(2)}, layer.stride, layer.dilation, layer.padding};
    return {layer.input,  kernel.at(0),     window,
            layer.groups, layer.transposed, layer.output_padding};
  }

  int64_t channels_per_group() const { return input.channels / groups; }
  int64_t filters_per_group() const { return filters / groups; }
  Shape weights() const {
    return {filters, window.size.height, window.size.width, channels_per_group()};
  }
  /// Whether each output pixel comes from the input pixel in its place alone.
  bool is_pointwise() const { return window == Window{} && output_padding == Extent{0, 0}; }
  ImageShape output() const;
  /// As the frameworks count them: with the taps in the padding, but without a transposed layer's
  /// inserted zeros.
  int64_t macs() const;
};

}  // namespace vtakit
