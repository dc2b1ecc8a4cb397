#pragma once

// Resizing that mixes pixels.

#include <cmath>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "kernels/kernel.hpp"

namespace vtakit::host {

/// The terms are in ONNX Runtime's order, since a quantiser behind them often meets ties.
template <class Real, class T>
Tensor<T> interpolated(const Interpolate& op, const Tensor<T>& input) {
  const ImageShape image = as_image(input.shape);
  auto result =
      Tensor<T>::zeros({image.batch, std::ssize(op.rows), std::ssize(op.columns), image.channels});
  T* next = result.values.data();
  for (int64_t sample = 0; sample < image.batch; ++sample) {
    const auto pixel = [&](int64_t y, int64_t x) {
      return &input.values[((sample * image.height + y) * image.width + x) * image.channels];
    };
    for (const Interpolate::Mixture& row : op.rows) {
      for (const Interpolate::Mixture& column : op.columns) {
        const Real down = row.share;
        const Real right = column.share;
        for (int64_t c = 0; c < image.channels; ++c) {
          const Real mixed = (1 - right) * (1 - down) * pixel(row.first, column.first)[c] +
                             right * (1 - down) * pixel(row.first, column.second)[c] +
                             (1 - right) * down * pixel(row.second, column.first)[c] +
                             right * down * pixel(row.second, column.second)[c];
          *next++ = static_cast<T>(std::is_integral_v<T> ? std::round(mixed) : mixed);
        }
      }
    }
  }
  return result;
}

inline AnyTensor run(const Interpolate& op, Tensors inputs) {
  // A double holds a byte times two shares of ten bits exactly.
  if (type_of(*inputs[0]) == ElementType::int8)
    return interpolated<double>(op, typed<int8_t>(inputs[0]));
  return interpolated<float>(op, typed<float>(inputs[0]));
}

}  // namespace vtakit::host
