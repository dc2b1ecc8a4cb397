#pragma once

#include "vtakit/runtime/tensor.hpp"

namespace vtakit {

struct Extent {
  int64_t height = 1;
  int64_t width = 1;

  int64_t area() const { return height * width; }
  bool operator==(const Extent&) const = default;
};

struct Padding {
  int64_t top = 0;
  int64_t bottom = 0;
  int64_t left = 0;
  int64_t right = 0;

  Padding operator+(const Padding& more) const {
    return {top + more.top, bottom + more.bottom, left + more.left, right + more.right};
  }
  bool operator==(const Padding&) const = default;
};

/// How a kernel or a pool moves over an image.
struct Window {
  Extent size;
  Extent stride;
  Extent dilation;
  Padding padding;

  /// The pixels from the first tap to the last.
  Extent span() const;
  /// The padding that TensorFlow calls SAME.
  Padding same_padding(const ImageShape& input) const;
  /// `input` with the height and width of the result. Throws InputError if there is no result.
  ImageShape output(const ImageShape& input) const;
  /// The smallest image whose `output` is `input`, and then `extra` rows and columns.
  ImageShape transposed_output(const ImageShape& input, Extent extra) const;

  bool operator==(const Window&) const = default;
};

}  // namespace vtakit
