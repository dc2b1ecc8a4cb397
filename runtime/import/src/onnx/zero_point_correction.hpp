#pragma once

#include "onnx/graph_builder.hpp"

namespace vtakit::importer::onnx {

/// The sums of `layer` for an image that holds `zero_point` everywhere: what must be subtracted
/// if the input's zero point is known only at run time. The result broadcasts to the layer's.
ValueId add_zero_point_correction(GraphBuilder& builder, const Convolution& layer,
                                  ValueId zero_point, Label label);

}  // namespace vtakit::importer::onnx
