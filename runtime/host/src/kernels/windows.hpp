#pragma once

// Operators that read a neighbourhood of pixels.

#include <algorithm>
#include <limits>

#include "arithmetic/averaging.hpp"
#include "arithmetic/binary_functions.hpp"
#include "kernels/kernel.hpp"
#include "windows/window_axis.hpp"

namespace vtakit::host {

/// `with_zeros` counts the real zeros of the padding as image.
inline void pool_pixel(const Pool& pool, const WindowAxes& inside, const WindowAxes& with_zeros,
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
      const auto combine = [&](auto function) {
        for (std::size_t c = 0; c < result.size(); ++c) result[c] = function(result[c], pixel[c]);
      };
      if (!is_max) {
        combine(std::plus());
      } else if (pool.keeps_nan) {
        combine(maximum_of<float>);
      } else {
        combine(std::ranges::max);
      }
    }
  }
  if (is_max || counted == 0) return;
  for (float& sum : result) sum /= static_cast<float>(counted);
}

inline Tensor<float> pool_floats(const Pool& pool, const Tensor<float>& input) {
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

/// For each channel, the sum over the taps of one window that lie inside `image`.
inline void sum_window(const WindowAxes& axes, const int8_t* image, int64_t row, int64_t column,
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

/// For a core that lacks the instructions for it.
inline Tensor<int8_t> average_bytes(const Pool& pool, const Tensor<int8_t>& input) {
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

inline AnyTensor run(const Pool& pool, Tensors inputs) {
  if (type_of(*inputs[0]) == ElementType::float32)
    return pool_floats(pool, typed<float>(inputs[0]));
  if (pool.kind == Pool::Kind::max) throw InternalError("the host got a pool that every core has");
  return average_bytes(pool, typed<int8_t>(inputs[0]));
}

inline AnyTensor run(const QuantizedConvolution& /*convolution*/, Tensors /*inputs*/) {
  throw InternalError("the host got a convolution that every core has");
}

inline AnyTensor run(const FloatConvolution& /*layer*/, Tensors /*inputs*/) {
  throw InternalError("a float convolution was run without being compiled");
}

}  // namespace vtakit::host
