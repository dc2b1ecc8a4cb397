#pragma once

// Resizing that mixes pixels.

#include <cmath>
#include <cstdint>
#include <functional>
#include <iterator>

#include "arithmetic/exact_mixture.hpp"
#include "kernels/kernel.hpp"

namespace vtakit::host {

/// The terms are in ONNX Runtime's order, since a quantiser behind them often meets ties.
template <class Real, class T, class Store>
Tensor<T> interpolated(const Interpolate& op, const Tensor<T>& input, Store stored) {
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
          *next++ = stored(mixed);
        }
      }
    }
  }
  return result;
}

inline AnyTensor run(const Interpolate& op, Tensors inputs) {
  if (type_of(*inputs[0]) == ElementType::float32) {
    return interpolated<float>(op, typed<float>(inputs[0]), std::identity());
  }
  const Multiplier multiplier = multiplier_of(op);
  // A double holds a byte times two shares of ten bits exactly.
  return interpolated<double>(op, typed<int8_t>(inputs[0]), [&](double mixed) {
    if (op.to.rounding != Rounding::onnx) return static_cast<int8_t>(std::round(mixed));
    const auto centred = static_cast<int64_t>((mixed - op.from.zero_point) * (1 << mixture_bits));
    return clamped(op.to.zero_point + multiplier.apply(centred), {});
  });
}

}  // namespace vtakit::host
