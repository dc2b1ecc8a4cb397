#pragma once

#include "place/launch_builder.hpp"

namespace vtakit::compiler {

/// A concatenation as one of images.
struct JoinedImages {
  JoinedImages(const Graph& graph, const Node& node) {
    const auto& concatenate = std::get<Concatenate>(node.operation);
    for (const ValueId part : node.inputs) {
      Shape shape = concatenate.shape_of_part(graph[part].shape);
      const auto joined = shape.begin() + concatenate.axis;
      if (const int64_t behind = shape.end() - joined - 1;
          behind < std::ssize(axes_from_the_last)) {
        axis = axes_from_the_last[behind];
      } else if (concatenate.axis == 0) {
        axis = &ImageShape::batch;
      } else {
        has_own_axes = false;
        shape = {element_count({shape.begin(), joined}), *joined,
                 element_count({joined + 1, shape.end() - 1}), shape.back()};
      }
      parts.push_back(as_image(shape));
    }
    if (concatenate.new_axis) has_own_axes = false;
  }

  std::vector<ImageShape> parts;
  ImageAxis axis = &ImageShape::height;
  /// Whether each part is `as_image` of its shape.
  bool has_own_axes = true;
};

}  // namespace vtakit::compiler
