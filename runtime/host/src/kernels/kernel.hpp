#pragma once

// What the kernels have in common.

#include <algorithm>
#include <span>

#include "host_operators.hpp"
#include "tensors/gather.hpp"

namespace vtakit::host {

template <class T>
const Tensor<T>& typed(const AnyTensor* input) {
  return std::get<Tensor<T>>(*input);
}

/// `function` of each element.
template <class Result, class T, class Function>
Tensor<Result> each(const Tensor<T>& input, Function function) {
  auto result = Tensor<Result>::zeros(input.shape);
  std::ranges::transform(input.values, result.values.begin(),
                         [&](T value) { return static_cast<Result>(function(value)); });
  return result;
}

/// `function` of each pair of elements of two inputs, which broadcast.
template <class T, class Function>
Tensor<T> each_pair(Tensors inputs, Function function) {
  const Shape shape = broadcast_shape(shape_of(*inputs[0]), shape_of(*inputs[1]));
  auto result = std::get<Tensor<T>>(broadcast(*inputs[0], shape));
  const Tensor<T>& second = typed<T>(inputs[1]);
  if (second.values.size() == 1) {
    const T y = second.values.front();
    for (T& x : result.values) x = static_cast<T>(function(x, y));
    return result;
  }
  const AnyTensor spread = second.shape == shape ? AnyTensor() : broadcast(*inputs[1], shape);
  std::ranges::transform(result.values, (second.shape == shape ? second : typed<T>(&spread)).values,
                         result.values.begin(),
                         [&](T x, T y) { return static_cast<T>(function(x, y)); });
  return result;
}

/// `tensor`, after `change` has had a span of each row of its last axis.
template <class T, class Change>
Tensor<T> each_row(Tensor<T> tensor, Change change) {
  const int64_t length = as_image(tensor.shape).channels;
  for (int64_t first = 0; first < std::ssize(tensor.values); first += length) {
    change(std::span<T>(&tensor.values[first], length));
  }
  return tensor;
}

inline int8_t clamped(int64_t value, Clamp clamp) {
  return static_cast<int8_t>(std::clamp<int64_t>(value, clamp.min, clamp.max));
}

}  // namespace vtakit::host
