#pragma once

// The ways in which a tensor can be a view of another.

#include "vtakit/runtime/operators.hpp"

namespace vtakit::compiler {

using Range = StridedSlice::Range;

/// A step of 0 repeats.
struct Crop {
  Range images;
  Range rows;
  Range columns;
  int64_t first_channel = 0;
};

/// An order of the three axes that come before the channels.
using PixelOrder = std::array<int64_t, 3>;

/// All the elements of an array as another image.
struct Regrouping {};

}  // namespace vtakit::compiler
