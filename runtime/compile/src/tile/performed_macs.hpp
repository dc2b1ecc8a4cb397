#pragma once

#include "vtakit/runtime/convolution_shape.hpp"

namespace vtakit::compiler {

/// The layer's MACs without those that the device skips: taps in the padding, and those of a
/// transposed layer that land outside its output. A 3x3 kernel over a padded 2x2 image has 36
/// taps, of which 16 are inside.
int64_t performed_macs(const ConvolutionShape& layer);

}  // namespace vtakit::compiler
