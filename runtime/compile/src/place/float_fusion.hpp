#pragma once

#include <map>

#include "vtakit/runtime/graph.hpp"
#include "vtakit/runtime/image_order.hpp"

namespace vtakit::compiler {

/// A float convolution on the host, with the nodes around it whose work it does as well.
struct FloatLayers {
  /// That of `first`.
  std::size_t node = 0;
  FloatConvolution first;
  /// A pointwise layer after a depthwise one.
  std::optional<FloatConvolution> second;
  /// The image, and perhaps a tensor that is added to the result.
  std::vector<ValueId> inputs;
  ValueId output = 0;
  ImageOrder input_order = ImageOrder::nhwc;
  ImageOrder output_order = ImageOrder::nhwc;
};

struct FloatFusion {
  /// One for each float convolution, under the index of the last node that it replaces.
  std::map<std::size_t, FloatLayers> groups;
  /// For each node, whether it is one of the others that a group replaces.
  std::vector<bool> is_taken_over;
};

FloatFusion fuse_float_layers(const Graph& graph);

}  // namespace vtakit::compiler
