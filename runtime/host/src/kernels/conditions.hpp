#pragma once

// Operators that give or take truth values.

#include <algorithm>

#include "kernels/kernel.hpp"

namespace vtakit::host {

inline AnyTensor run(Relation relation, Tensors inputs) {
  auto result = Tensor<int8_t>::zeros(broadcast_shape(shape_of(*inputs[0]), shape_of(*inputs[1])));
  const AnyTensor second = broadcast(*inputs[1], result.shape);
  const auto holds = [relation](auto x, auto y) {
    return static_cast<int8_t>((relation != Relation::less && x == y) ||
                               (relation != Relation::equal && x < y));
  };
  std::visit(
      [&]<class T>(const Tensor<T>& first) {
        std::ranges::transform(first.values, typed<T>(&second).values, result.values.begin(),
                               holds);
      },
      broadcast(*inputs[0], result.shape));
  return result;
}

inline AnyTensor run(const Where& /*where*/, Tensors inputs) {
  Shape shape;
  for (const AnyTensor* input : inputs) shape = broadcast_shape(shape, shape_of(*input));
  const auto condition = std::get<Tensor<int8_t>>(broadcast(*inputs[0], shape));
  const AnyTensor if_true = broadcast(*inputs[1], shape);
  AnyTensor result = broadcast(*inputs[2], shape);
  std::visit(
      [&]<class T>(Tensor<T>& chosen) {
        for (std::size_t i = 0; i < chosen.values.size(); ++i) {
          if (condition.values[i] != 0) chosen.values[i] = typed<T>(&if_true).values[i];
        }
      },
      result);
  return result;
}

}  // namespace vtakit::host
