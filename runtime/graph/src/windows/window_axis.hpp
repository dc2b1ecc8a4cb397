#pragma once

// A window moves along the rows and along the columns independently, so all of its geometry is
// worked out for one axis at a time.
//
// A tap is one position of the kernel. Output o reads through tap t the input at
// origin + o * stride + t * dilation. If there is no such input, the tap lies in the padding, and
// is left out of the sum. A zone is a run of outputs and a run of taps of which no pair lies in the
// padding, so a loop over it needs no test.
//
// With 4 inputs, 3 taps, stride 1 and a padding of 1 on each side, the origin is -1:
//
//              tap 0  tap 1  tap 2     zones(), by outputs     zones_by_tap(all, all), by taps
//   output 0     -      0      1       output 0, taps 1-2      tap 0, outputs 1-3
//   output 1     0      1      2       outputs 1-2, taps 0-2   tap 1, outputs 0-3
//   output 2     1      2      3       output 3, taps 0-1      tap 2, outputs 0-2
//   output 3     2      3      -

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

/// How a window moves along one axis. The first three members are counts.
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
  /// The taps through which an output reads the image, and the outputs that do so through a tap.
  Slice taps_inside(int64_t output) const;
  Slice outputs_inside(int64_t tap) const;

  /// Drops the taps at either end that never reach the image. Returns how many went at the front.
  int64_t trim();

  /// Each output is in one zone, with all its taps that lie inside the image.
  std::vector<Zone> zones() const;
  /// Each of `some_taps` is in one zone, with all of `some_outputs` that read the image through it;
  /// or in none, if there are none.
  std::vector<Zone> zones_by_tap(Slice some_outputs, Slice some_taps) const;
  /// The spacing of the inputs that a tile of neighbouring outputs and taps reads: 2 for one tap at
  /// stride 2, but 1 for three.
  int64_t input_step(int64_t output_count, int64_t tap_count) const;
  /// How many inputs, at that spacing, the tile spans at most.
  int64_t input_count(int64_t output_count, int64_t tap_count) const;

  auto operator<=>(const WindowAxis&) const = default;
};

struct WindowAxes {
  WindowAxis rows;
  WindowAxis columns;

  auto operator<=>(const WindowAxes&) const = default;
};

/// `margin` is a part of the window's padding that is to count as image.
WindowAxes axes_of(const Window& window, const ImageShape& input, const Padding& margin = {});

}  // namespace vtakit
