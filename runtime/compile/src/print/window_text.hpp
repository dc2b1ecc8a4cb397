#pragma once

#include <string>

#include "vtakit/runtime/convolution_shape.hpp"

namespace vtakit::compiler {

/// As in `3x3, stride 2x2`. It leaves out what is 1, and the padding.
std::string window_text(const Window& window);
/// As in `3x3 depthwise, stride 2x2`.
std::string window_text(const ConvolutionShape& layer);

}  // namespace vtakit::compiler
