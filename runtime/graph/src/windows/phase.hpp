#pragma once

// A transposed convolution is a few plain ones whose outputs interleave: its phases. There is one
// for each output within a stride, with just the taps that land on it, so that no inserted zero is
// ever multiplied. A plain convolution is a single phase.
//
// With stride 2 and the taps w0, w1 and w2, input i adds to the outputs 2i, 2i + 1 and 2i + 2:
//
//   phase 0   y[2i]     = x[i - 1] * w2 + x[i] * w0     outputs 0, 2, 4...   taps 2, 0
//   phase 1   y[2i + 1] = x[i] * w1                     outputs 1, 3, 5...   tap 1

#include "vtakit/runtime/operators.hpp"
#include "windows/window_axis.hpp"

namespace vtakit {

/// Along one axis, some evenly spaced outputs of a convolution as a plain window on its input.
struct Phase {
  WindowAxis axis;
  /// The layer's own output and kernel tap for each of those that `axis` counts.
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

/// The one phase of a plain convolution or a pool.
Phase whole_phase(const WindowAxis& axis);

/// An axis with as many outputs and as many taps as any of the phases has, for sizing tiles.
WindowAxis largest_axis(const std::vector<Phase>& phases);

}  // namespace vtakit
