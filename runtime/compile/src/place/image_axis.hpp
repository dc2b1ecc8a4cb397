#pragma once

#include <optional>

#include "vtakit/runtime/tensor.hpp"

namespace vtakit::compiler {

using ImageAxis = int64_t ImageShape::*;

/// The axis of `as_image` that grows with `axis` of a shape, if the parts stay whole along it.
inline std::optional<ImageAxis> image_axis(int64_t axis, int64_t rank) {
  constexpr std::array from_end{&ImageShape::channels, &ImageShape::width, &ImageShape::height};
  if (rank - axis <= std::ssize(from_end)) return from_end[rank - axis - 1];
  return axis == 0 ? std::optional(&ImageShape::batch) : std::nullopt;
}

}  // namespace vtakit::compiler
