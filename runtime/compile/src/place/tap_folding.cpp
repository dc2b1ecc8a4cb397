#include "place/tap_folding.hpp"

#include "windows/window_axis.hpp"

namespace vtakit::compiler {
namespace {

// Each input value is repeated once for each tap that reads it, so these bound the growth.
constexpr int64_t max_folded_channels = 512;
constexpr int64_t max_folded_bytes = int64_t{1} << 28;

}  // namespace

std::optional<TapFolding> TapFolding::apply_to(Convolution& layer, int64_t block) {
  if (layer.transposed || layer.groups != 1 || 2 * layer.input.channels > block) {
    return std::nullopt;
  }
  const TapFolding folding{layer.input, layer.window(),
                           static_cast<int8_t>(layer.input_zero_point)};
  const int64_t taps = folding.window.size.area();
  ImageShape folded = layer.output();
  folded.channels = taps * layer.input.channels;
  // It may be more than any tensor can hold.
  const int64_t folded_bytes = folded.batch * folded.height * folded.width * folded.channels;
  // The patches of a vision transformer repeat nothing.
  const bool grows = folded_bytes > element_count(layer.input.shape());
  if (taps == 1 || (grows && folded.channels > max_folded_channels) ||
      folded_bytes > max_folded_bytes) {
    return std::nullopt;
  }
  layer.input = folded;
  layer.weights.shape = {layer.filters(), 1, 1, folded.channels};
  layer.stride = layer.dilation = {};
  layer.padding = {};
  return folding;
}

Tensor<int8_t> TapFolding::operator()(const Tensor<int8_t>& image) const {
  const auto [rows, columns] = axes_of(window, input);
  const int64_t channels = input.channels;
  const int64_t depth = window.size.area() * channels;
  Tensor<int8_t> folded{{input.batch, rows.outputs, columns.outputs, depth}};
  folded.values.assign(element_count(folded.shape), zero_point);

  int8_t* pixel = folded.values.data();
  for (int64_t line = 0; line < input.batch * rows.outputs; ++line) {
    const int64_t row = line % rows.outputs;
    const Slice tap_rows = rows.taps_inside(row);
    for (int64_t column = 0; column < columns.outputs; ++column, pixel += depth) {
      const Slice tap_columns = columns.taps_inside(column);
      const int64_t run = columns.dilation == 1 ? tap_columns.count : 1;
      for (int64_t i = tap_rows.first; i < tap_rows.end(); ++i) {
        const int64_t y = line / rows.outputs * input.height + rows.input_of(row, i);
        for (int64_t j = tap_columns.first; j < tap_columns.end(); j += run) {
          std::copy_n(&image.values[(y * input.width + columns.input_of(column, j)) * channels],
                      run * channels, pixel + (i * columns.taps + j) * channels);
        }
      }
    }
  }
  return folded;
}

}  // namespace vtakit::compiler
