#pragma once

#include "onnx/draft.hpp"

namespace vtakit::onnx {

/// The sums of `layer` for an image that holds `zero_point` everywhere: what must be subtracted
/// if the input's zero point is known only at run time. The result broadcasts to the layer's.
ValueId add_zero_point_share(Draft& draft, const Convolution& layer, ValueId zero_point,
                             Label label);

}  // namespace vtakit::onnx
