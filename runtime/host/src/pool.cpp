#include <algorithm>
#include <limits>

#include "host_operators.hpp"
#include "windows/window_axis.hpp"

namespace vtakit {
namespace {

/// `with_zeros` counts the real zeros of the padding as image.
void pool_pixel(const Pool& pool, const WindowAxes& inside, const WindowAxes& with_zeros,
                const float* image, int64_t row, int64_t column, std::span<float> result) {
  const auto& [rows, columns] = inside;
  const Slice tap_rows = rows.taps_inside(row);
  const Slice tap_columns = columns.taps_inside(column);
  const auto& [wide_rows, wide_columns] = with_zeros;
  const int64_t counted = wide_rows.taps_inside(row).count * wide_columns.taps_inside(column).count;

  const bool is_max = pool.kind == Pool::Kind::max;
  if (is_max && counted == tap_rows.count * tap_columns.count) {
    using Limits = std::numeric_limits<float>;
    std::ranges::fill(result, pool.keeps_nan ? -Limits::infinity() : Limits::lowest());
  }
  for (int64_t i = tap_rows.first; i < tap_rows.end(); ++i) {
    for (int64_t j = tap_columns.first; j < tap_columns.end(); ++j) {
      const float* pixel =
          image + (rows.input_of(row, i) * pool.input.width + columns.input_of(column, j)) *
                      pool.input.channels;
      const auto gather = [&](auto function) {
        for (std::size_t c = 0; c < result.size(); ++c) result[c] = function(result[c], pixel[c]);
      };
      if (!is_max) {
        gather(std::plus());
      } else if (pool.keeps_nan) {
        gather(maximum_of<float>);
      } else {
        gather(std::ranges::max);
      }
    }
  }
  if (is_max || counted == 0) return;
  for (float& sum : result) sum /= static_cast<float>(counted);
}

}  // namespace

Tensor<float> run_pool(const Pool& pool, const Tensor<float>& input) {
  const auto [batch, height, width, channels] = pool.window.output(pool.input);
  auto output = Tensor<float>::zeros({batch, height, width, channels});
  const WindowAxes inside = axes_of(pool.window, pool.input);
  const WindowAxes with_zeros = axes_of(pool.window, pool.input, pool.zeros);
  std::span<float> rest = output.values;
  for (int64_t image = 0; image < batch; ++image) {
    const float* pixels = &input.values[image * std::ssize(input.values) / batch];
    for (int64_t row = 0; row < height; ++row) {
      for (int64_t column = 0; column < width; ++column) {
        pool_pixel(pool, inside, with_zeros, pixels, row, column, rest.first(channels));
        rest = rest.subspan(channels);
      }
    }
  }
  return output;
}

}  // namespace vtakit
