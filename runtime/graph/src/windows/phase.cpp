#include "windows/phase.hpp"

#include <numeric>

#include "check_limit.hpp"

namespace vtakit {
namespace {

constexpr int64_t max_phases = int64_t{1} << 23;

Phase trimmed(Phase phase) {
  phase.taps.first = phase.kernel_tap(phase.axis.trim());
  phase.taps.count = phase.axis.taps;
  return phase;
}

/// `forward` is the convolution of which this is the transpose: it reads the layer's output.
std::vector<Phase> transposed_phases(const WindowAxis& forward) {
  const auto& [outputs, inputs, taps, stride, dilation, origin] = forward;
  const int64_t common = std::gcd(stride, dilation);
  const int64_t tap_period = stride / common;
  const int64_t count = std::min(stride, outputs);
  check_limit("the number of outputs within a stride", count, 0, max_phases);

  std::vector<Phase> phases;
  for (int64_t first = 0; first < count; ++first) {
    const int64_t length = ceil_div(outputs - first, stride);
    phases.push_back({.axis = {inputs, length, 0}, .outputs = {first, length, stride}});
  }
  // Taps that are `tap_period` apart land on the same phase. The last of them comes first, since a
  // later tap reads an earlier input.
  for (int64_t tap = std::max<int64_t>(taps - tap_period, 0); tap < taps; ++tap) {
    const int64_t landing = forward.input_of(0, tap);
    const int64_t first = (landing % stride + stride) % stride;
    if (first >= count) continue;
    Phase& phase = phases[first];
    phase.taps = {tap, tap / tap_period + 1, -tap_period};
    phase.axis.taps = phase.taps.count;
    phase.axis.dilation = dilation / common;
    phase.axis.origin = (first - landing) / stride;
  }
  std::ranges::transform(phases, phases.begin(), trimmed);
  return phases;
}

}  // namespace

Phase whole_phase(const WindowAxis& axis) {
  return trimmed({axis, {0, axis.outputs}, {0, axis.taps}});
}

Phases phases_of(const ConvolutionShape& layer) {
  const Window& window = layer.window;
  if (!layer.transposed) {
    const auto [rows, columns] = axes_of(window, layer.input);
    return {{whole_phase(rows)}, {whole_phase(columns)}};
  }
  auto [rows, columns] = axes_of(window, layer.output());
  // Output padding of a stride or more would give the forward convolution further places.
  rows.outputs = layer.input.height;
  columns.outputs = layer.input.width;
  return {transposed_phases(rows), transposed_phases(columns)};
}

WindowAxis largest_axis(const std::vector<Phase>& phases) {
  WindowAxis largest =
      std::ranges::max(phases, {}, [](const Phase& each) { return each.axis.taps; }).axis;
  largest.outputs = phases.front().axis.outputs;
  largest.taps = std::max<int64_t>(largest.taps, 1);
  return largest;
}

}  // namespace vtakit
