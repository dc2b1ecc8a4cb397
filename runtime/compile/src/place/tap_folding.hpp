#pragma once

#include <optional>

#include "vtakit/runtime/convolution_layer.hpp"

namespace vtakit::compiler {

/// An image of three channels would use three lanes of each GEMM step. Where the host hands over
/// the input anyway, it lays each window's taps side by side as channels, and the layer becomes
/// pointwise.
struct TapFolding {
  ImageShape input;
  Window window;
  int8_t zero_point = 0;

  /// Makes `layer` pointwise and says how to feed it, if it would leave half of the lanes idle.
  static std::optional<TapFolding> apply_to(Convolution& layer, int64_t block);

  Tensor<int8_t> operator()(const Tensor<int8_t>& image) const;
};

}  // namespace vtakit::compiler
