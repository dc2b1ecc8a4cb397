#include "quantized_layers.hpp"

#include <algorithm>

#include "arithmetic/averaging.hpp"
#include "arithmetic/exact_sum.hpp"
#include "host_operators.hpp"
#include "windows/window_axis.hpp"

namespace vtakit {
namespace {

int8_t clamped(int64_t value, Clamp clamp) {
  return static_cast<int8_t>(std::clamp<int64_t>(value, clamp.min, clamp.max));
}

/// For each channel, the sum over the taps of one window that lie inside `image`.
void sum_window(const WindowAxes& axes, const int8_t* image, int64_t row, int64_t column,
                std::span<int64_t> sums) {
  const auto& [rows, columns] = axes;
  const Slice tap_rows = rows.taps_inside(row);
  const Slice tap_columns = columns.taps_inside(column);
  std::ranges::fill(sums, 0);
  for (int64_t i = tap_rows.first; i < tap_rows.end(); ++i) {
    for (int64_t j = tap_columns.first; j < tap_columns.end(); ++j) {
      const int8_t* pixel =
          image +
          (rows.input_of(row, i) * columns.inputs + columns.input_of(column, j)) * std::ssize(sums);
      for (std::size_t c = 0; c < sums.size(); ++c) sums[c] += pixel[c];
    }
  }
}

}  // namespace

Tensor<int8_t> rescale(const Rescale& stage, const Tensor<int32_t>& sums) {
  std::vector<Multiplier> multipliers;
  multipliers.reserve(stage.scales.size());
  for (const double scale : stage.scales) {
    multipliers.push_back(Multiplier::from(scale, stage.rounding));
  }
  auto result = Tensor<int8_t>::zeros(sums.shape);
  for (std::size_t i = 0; i < sums.values.size();) {
    for (const Multiplier& multiplier : multipliers) {
      result.values[i] = clamped(stage.zero_point + multiplier.apply(sums.values[i]), stage.clamp);
      ++i;
    }
  }
  return result;
}

Tensor<int8_t> add(const Add& operation, const AnyTensor& a, const AnyTensor& b) {
  const ExactSum exact(operation);
  std::array<int64_t, 256> first{};
  std::array<int64_t, 256> second{};
  for (int stored = -128; stored < 128; ++stored) {
    first[stored + 128] = exact.widened(operation.a, stored);
    second[stored + 128] = (operation.subtracts ? -1 : 1) * exact.widened(operation.b, stored);
  }
  const Shape shape = broadcast_shape(shape_of(a), shape_of(b));
  auto result = std::get<Tensor<int8_t>>(broadcast(a, shape));
  const auto addend = std::get<Tensor<int8_t>>(broadcast(b, shape));
  std::ranges::transform(result.values, addend.values, result.values.begin(), [&](int x, int y) {
    return clamped(
        operation.sum.zero_point + exact.to_output.apply(first[x + 128] + second[y + 128]),
        operation.clamp);
  });
  return result;
}

Tensor<int8_t> average(const Pool& pool, const Tensor<int8_t>& input) {
  const auto [batch, height, width, channels] = pool.window.output(pool.input);
  const WindowAxes inside = axes_of(pool.window, pool.input);
  const WindowAxes with_zeros = axes_of(pool.window, pool.input, pool.zeros);
  auto result = Tensor<int8_t>::zeros({batch, height, width, channels});
  auto next = result.values.begin();
  std::vector<int64_t> sums(channels);
  for (int64_t image = 0; image < batch; ++image) {
    const int8_t* pixels = &input.values[image * std::ssize(input.values) / batch];
    for (int64_t row = 0; row < height; ++row) {
      for (int64_t column = 0; column < width; ++column) {
        const Averaging averaging(pool, tap_counts(inside.rows, with_zeros.rows, row) *
                                            tap_counts(inside.columns, with_zeros.columns, column));
        sum_window(inside, pixels, row, column, sums);
        for (const int64_t sum : sums) *next++ = clamped(averaging(sum), pool.clamp);
      }
    }
  }
  return result;
}

}  // namespace vtakit
