#pragma once

// Operators that add up all of an axis.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "arithmetic/fixed_point.hpp"
#include "kernels/kernel.hpp"
#include "tensors/axes.hpp"

namespace vtakit::host {

inline AnyTensor run(const L2Normalize& op, Tensors inputs) {
  if (type_of(*inputs[0]) == ElementType::float32) {
    return each_row(typed<float>(inputs[0]), [](std::span<float> row) {
      float squares = 0;
      for (const float value : row) squares += value * value;
      const float length = std::max(std::sqrt(squares), 1e-6F);
      for (float& value : row) value /= length;
    });
  }
  const int32_t zero = op.from.zero_point;
  return each_row(typed<int8_t>(inputs[0]), [zero](std::span<int8_t> row) {
    int32_t squares = 0;
    for (const int8_t value : row) squares += (value - zero) * (value - zero);
    const Multiplier to_128ths = Multiplier::inverse_root(squares).shifted(7);
    for (int8_t& value : row) value = clamped(to_128ths.apply(value - zero), {});
  });
}

inline AnyTensor run(const Standardize& op, Tensors inputs) {
  return each_row(typed<float>(inputs[0]), [&](std::span<float> row) {
    const auto count = static_cast<double>(row.size());
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / count;
    double squares = 0;
    for (const float value : row) squares += (value - mean) * (value - mean);
    const double deviation = std::sqrt(squares / count + op.epsilon);
    for (float& value : row) value = static_cast<float>((value - mean) / deviation);
  });
}

/// `total` takes a span of the elements that differ only along `axes`.
template <class T, class Total>
Tensor<T> totals_along(const Axes& axes, const Tensor<T>& input, Total total) {
  Shape shape = input.shape;
  Axes order = same_axes(shape.size());
  for (const int64_t axis : axes) {
    shape[axis] = 1;
    std::erase(order, axis);
    order.push_back(axis);
  }
  const Tensor<T> terms = View(input).transposed(order).to_tensor();
  auto result = Tensor<T>::zeros(shape);
  const std::size_t count = terms.values.size() / result.values.size();
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    result.values[i] = total(std::span(&terms.values[i * count], count));
  }
  return result;
}

inline AnyTensor run(const Sum& op, Tensors inputs) {
  if (type_of(*inputs[0]) == ElementType::float32) {
    return totals_along(op.axes, typed<float>(inputs[0]), [](std::span<const float> terms) {
      return static_cast<float>(std::accumulate(terms.begin(), terms.end(), 0.0));
    });
  }
  const auto multiplier = Multiplier::from(double{op.from.scale} / op.to.scale);
  return totals_along(op.axes, typed<int8_t>(inputs[0]), [&](std::span<const int8_t> terms) {
    const int64_t sum =
        std::accumulate(terms.begin(), terms.end(), -std::ssize(terms) * op.from.zero_point);
    return clamped(op.to.zero_point + multiplier.apply(sum), {});
  });
}

}  // namespace vtakit::host
