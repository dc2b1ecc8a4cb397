#pragma once

#include <algorithm>
#include <vector>

#include "vtakit/runtime/window.hpp"

namespace vtakit {

/// `count` indices from `first`.
struct Slice {
  int64_t first = 0;
  int64_t count = 0;

  /// Empty, and equal to any other empty one, unless `first` is below `end`.
  static Slice between(int64_t first, int64_t end) {
    return first < end ? Slice{first, end - first} : Slice{};
  }
  int64_t end() const { return first + count; }
  int64_t last() const { return end() - 1; }
  bool empty() const { return count == 0; }
  Slice within(Slice other) const {
    return between(std::max(first, other.first), std::min(end(), other.end()));
  }
  auto operator<=>(const Slice&) const = default;
};

/// Cuts `whole` into slices of `size`; the last may be shorter.
std::vector<Slice> cut(Slice whole, int64_t size);

/// The size that cuts `length` as evenly as possible into the fewest parts of at most `limit`.
constexpr int64_t even_size(int64_t length, int64_t limit) {
  return ceil_div(length, ceil_div(length, limit));
}

/// Outputs and taps, such that each of the outputs reads the image through each of the taps.
struct Zone {
  Slice outputs;
  Slice taps;
};

/// How a window moves along one axis. What lies outside the image is not there at all.
struct WindowAxis {
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  /// What output 0 reads through tap 0; padding makes it negative.
  int64_t origin = 0;

  int64_t input_of(int64_t output, int64_t tap) const {
    return origin + output * stride + tap * dilation;
  }
  Slice taps_inside(int64_t output) const;
  Slice outputs_inside(int64_t tap) const;

  /// Drops the taps at either end that never reach the image. Returns how many went at the front.
  int64_t trim();

  /// All outputs, in runs that have the same taps inside the image.
  std::vector<Zone> zones() const;
  /// Those of `some_taps` that any of `some_outputs` has inside the image, in runs that have the
  /// same outputs.
  std::vector<Zone> zones_among(Slice some_outputs, Slice some_taps) const;
  /// The inputs that so many neighbouring outputs read through so many taps are this far apart.
  int64_t input_step(int64_t output_count, int64_t tap_count) const;
  /// How many inputs, that far apart, they span at most.
  int64_t input_count(int64_t output_count, int64_t tap_count) const;
};

struct WindowAxes {
  WindowAxis rows;
  WindowAxis columns;
};

/// `margin` is a part of the window's padding that is to count as image.
WindowAxes axes_of(const Window& window, const ImageShape& input, const Padding& margin = {});

}  // namespace vtakit
