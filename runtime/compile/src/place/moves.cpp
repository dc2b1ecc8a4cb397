#include "place/moves.hpp"

#include <algorithm>

namespace vtakit::compiler {

QuantizedConvolution select_channels(const ImageShape& input, std::span<const int64_t> sources) {
  Convolution layer;
  layer.input = input;
  layer.weights = Tensor<int8_t>::zeros({std::ssize(sources), 1, 1, input.channels});
  for (int64_t filter = 0; const int64_t source : sources) {
    layer.weights.values[filter++ * input.channels + source] = 1;
  }
  return {std::move(layer), Rescale{{1.0}}};
}

std::optional<std::vector<ResizeRun>> resize_runs(std::span<const int64_t> sources) {
  const int64_t length = std::ssize(sources);
  for (int64_t period = 1; period <= std::min(length, max_resize_runs); ++period) {
    std::vector<ResizeRun> runs;
    for (int64_t first = 0; first < period; ++first) {
      const int64_t count = ceil_div(length - first, period);
      const int64_t rise = count > 1 ? sources[first + period] - sources[first] : 0;
      int64_t even = 1;
      while (even < count && sources[first + even * period] == sources[first] + even * rise) ++even;
      if (even < count || rise < 0) break;
      runs.push_back({{first, count, period}, {sources[first], count, rise}});
    }
    if (std::ssize(runs) == period) return runs;
  }
  return std::nullopt;
}

}  // namespace vtakit::compiler
