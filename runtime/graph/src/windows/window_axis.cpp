#include "windows/window_axis.hpp"

#include <numeric>

namespace vtakit {
namespace {

/// The i below `count` for which start + i * step lies in [0, length).
Slice indices_inside(int64_t start, int64_t step, int64_t count, int64_t length) {
  const auto first_from = [&](int64_t place) {
    return std::min(ceil_div(std::max<int64_t>(place - start, 0), step), count);
  };
  return Slice::between(first_from(0), first_from(length));
}

}  // namespace

std::vector<Slice> cut(Slice whole, int64_t size) {
  std::vector<Slice> slices;
  for (int64_t first = whole.first; first < whole.end(); first += size) {
    slices.push_back({first, std::min(size, whole.end() - first)});
  }
  return slices;
}

Slice WindowAxis::taps_inside(int64_t output) const {
  return indices_inside(input_of(output, 0), dilation, taps, inputs);
}

Slice WindowAxis::outputs_inside(int64_t tap) const {
  return indices_inside(input_of(0, tap), stride, outputs, inputs);
}

int64_t WindowAxis::trim() {
  const int64_t travel = (outputs - 1) * stride;
  const Slice useful = indices_inside(origin + travel, dilation, taps, inputs + travel);
  origin = input_of(0, useful.first);
  taps = useful.count;
  return useful.first;
}

std::vector<Zone> WindowAxis::zones() const {
  std::vector<Zone> runs;
  for (int64_t output = 0; output < outputs; ++output) {
    const Slice inside = taps_inside(output);
    if (runs.empty() || runs.back().taps != inside) runs.push_back({{output, 0}, inside});
    ++runs.back().outputs.count;
  }
  return runs;
}

std::vector<Zone> WindowAxis::zones_by_tap(Slice some_outputs, Slice some_taps) const {
  std::vector<Zone> runs;
  for (int64_t tap = some_taps.first; tap < some_taps.end(); ++tap) {
    const Slice inside = outputs_inside(tap).within(some_outputs);
    if (inside.empty()) continue;
    if (runs.empty() || runs.back().outputs != inside) runs.push_back({inside, {tap, 0}});
    ++runs.back().taps.count;
  }
  return runs;
}

int64_t WindowAxis::input_step(int64_t output_count, int64_t tap_count) const {
  return std::max<int64_t>(std::gcd(output_count > 1 ? stride : 0, tap_count > 1 ? dilation : 0),
                           1);
}

int64_t WindowAxis::input_count(int64_t output_count, int64_t tap_count) const {
  const int64_t span = (output_count - 1) * stride + (tap_count - 1) * dilation;
  // The planner asks this often, and mostly of such an axis.
  if (stride == 1 && dilation == 1) return std::min(span + 1, inputs);
  return std::min(span, inputs - 1) / input_step(output_count, tap_count) + 1;
}

WindowAxes axes_of(const Window& window, const ImageShape& input, const Padding& margin) {
  const ImageShape output = window.output(input);
  const auto& [size, stride, dilation, padding] = window;
  return {{margin.top + input.height + margin.bottom, output.height, size.height, stride.height,
           dilation.height, margin.top - padding.top},
          {margin.left + input.width + margin.right, output.width, size.width, stride.width,
           dilation.width, margin.left - padding.left}};
}

}  // namespace vtakit
