#pragma once

#include "vtakit/runtime/operators.hpp"
#include "windows/window_axis.hpp"

namespace vtakit {

/// Along one axis, some evenly spaced outputs of a convolution as a plain window on its input.
///
/// A plain convolution is one phase. A transposed one has a phase for each output within a stride,
/// with just the taps that land on it, so that no inserted zero is ever multiplied.
struct Phase {
  WindowAxis axis;
  /// The layer's own outputs and kernel taps, in the axis's order.
  StridedSlice::Range outputs;
  StridedSlice::Range taps;

  int64_t output(int64_t index) const { return outputs.first + index * outputs.step; }
  int64_t kernel_tap(int64_t tap) const { return taps.first + tap * taps.step; }
};

struct Phases {
  std::vector<Phase> rows;
  std::vector<Phase> columns;
};

Phases phases_of(const ConvolutionShape& layer);

/// The one phase of a plain axis.
Phase whole_phase(const WindowAxis& axis);

/// An axis with the most outputs and the most taps of any of them.
WindowAxis largest_axis(const std::vector<Phase>& phases);

}  // namespace vtakit
