#pragma once

// ONNX's images are NCHW, and the graph's NHWC. To transpose around every layer would end a launch
// each time. So the importer leaves each tensor's elements where its producer put them, notes where
// that is, and moves them only for a reader that needs them elsewhere.
//
// Number a tensor's elements in ONNX's order, and write that number in a mixed radix. A layout
// gives each digit a size, and a stride in the dense value of the graph that holds the elements.
// This is a strided view whose axes need not be those of the shape: a reshape leaves it as it is,
// and a transpose only reorders its digits. If each element lies at its own number, the layout is
// contiguous, and has no digits.
//
// A convolution gives 8 channels of 2x3 pixels, in a value of 1x2x3x8. With digits as size:stride,
//
//   the model's tensor    its shape   its layout
//   Conv                  1x8x2x3     8:1 6:8      element 6c + p lies at c + 8p
//   Reshape               1x8x6       8:1 6:8      the same numbers, and so the same digits
//   Transpose (0, 2, 1)   1x6x8       6:8 8:1      which is 48:1, contiguous
//
// A dense layer can now read the value as it is, and nothing has moved. A transpose whose axes cut
// through a digit, as those of 1x12x4 would here, has no layout; the elements are then moved first.

#include <optional>

#include "tensors/axes.hpp"

namespace vtakit::importer::onnx {

/// With axis 1 at the end: from NCHW to NHWC.
Axes channels_last(std::size_t rank);

class Layout {
 public:
  /// One digit of an element's number.
  struct Digit {
    int64_t size = 1;
    int64_t stride = 1;
    auto operator<=>(const Digit&) const = default;
  };
  /// The most significant first.
  using Digits = std::vector<Digit>;

  /// Each element is where ONNX has it.
  Layout() = default;
  explicit Layout(const Digits& digits);

  bool is_contiguous() const { return digits_.empty(); }
  /// The digits of each axis. None if an axis of `shape` ends in the middle of a digit.
  std::optional<std::vector<Digits>> by_axis(const Shape& shape) const;
  /// That of the transpose of a tensor of `shape`, if it has one.
  std::optional<Layout> transposed(const Shape& shape, const Axes& axes) const;
  int64_t place_of(int64_t element) const;
  /// With an axis for each digit. These three are for a layout that is not contiguous.
  Indexing indexing() const;
  /// The shortest shape of the value for which `transposition` has an answer.
  Shape value_shape() const;
  /// What brings a value of that shape into ONNX's order, if anything does.
  std::optional<Axes> transposition(const Shape& value) const;

  auto operator<=>(const Layout&) const = default;

 private:
  /// No two of them could be one, and there are none if one would do.
  Digits digits_;
};

}  // namespace vtakit::importer::onnx
