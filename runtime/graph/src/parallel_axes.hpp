#pragma once

// Entries of `Inferred::parallel_axes`.

#include <algorithm>

#include "vtakit/runtime/view.hpp"

namespace vtakit {

/// For an input whose elements all keep their places, so that it counts as one long axis.
inline Indexing all_parallel(const Shape& input) { return {{element_count(input)}, {1}}; }

/// For an input with the same axes as the result. Those that change their size are not parallel
/// either.
inline Indexing parallel_except(const Axes& mixed, const Shape& input, const Shape& result) {
  Indexing axes{input, Indexing::dense(result).strides};
  for (int64_t axis = 0; axis < std::ssize(input); ++axis) {
    if (input[axis] != result[axis] || std::ranges::count(mixed, axis) > 0) axes.strides[axis] = 0;
  }
  return axes;
}

}  // namespace vtakit
