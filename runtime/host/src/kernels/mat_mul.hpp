#pragma once

// Products of matrices.

#include <numeric>
#include <utility>

#include "arithmetic/exact_product.hpp"
#include "kernels/kernel.hpp"
#include "tensors/axes.hpp"

namespace vtakit::host {

/// A tensor whose last two axes are rows and columns, in that order.
template <class T>
struct MatrixStack {
  MatrixStack(Tensor<T> tensor, bool is_transposed) : all(std::move(tensor)) {
    if (!is_transposed) return;
    Axes axes = same_axes(all.shape.size());
    std::swap(axes.rbegin()[0], axes.rbegin()[1]);
    all = View(all).transposed(axes).to_tensor();
  }

  int64_t rows() const { return all.shape.rbegin()[1]; }
  int64_t columns() const { return all.shape.back(); }
  Shape stack() const { return {all.shape.begin(), all.shape.end() - 2}; }

  /// Which of its matrices stands at each place, once it is broadcast to `larger`.
  std::vector<int32_t> numbers_in(const Shape& larger) const {
    auto numbers = Tensor<int32_t>::zeros(stack());
    std::iota(numbers.values.begin(), numbers.values.end(), 0);
    return std::get<Tensor<int32_t>>(broadcast(numbers, larger)).values;
  }
  const T* matrix(int64_t number) const { return &all.values[number * rows() * columns()]; }

  Tensor<T> all;
};

/// Each sum takes its terms in order, as TFLite's reference kernel does.
template <class Total, class T>
Tensor<Total> sums_of_products(const MatMul& op, Tensor<T> first, Tensor<T> second) {
  const MatrixStack<T> a(std::move(first), op.transposes_a);
  const MatrixStack<T> b(std::move(second), op.transposes_b);
  const int64_t depth = a.columns();
  const int64_t columns = b.columns();
  Shape shape = broadcast_shape(a.stack(), b.stack());
  const std::vector<int32_t> a_numbers = a.numbers_in(shape);
  const std::vector<int32_t> b_numbers = b.numbers_in(shape);
  shape.insert(shape.end(), {a.rows(), columns});

  auto result = Tensor<Total>::zeros(shape);
  Total* sums = result.values.data();
  for (std::size_t place = 0; place < a_numbers.size(); ++place) {
    const T* left = a.matrix(a_numbers[place]);
    const T* right = b.matrix(b_numbers[place]);
    for (int64_t row = 0; row < a.rows(); ++row, sums += columns) {
      for (int64_t k = 0; k < depth; ++k) {
        const T factor = left[row * depth + k];
        const T* terms = right + k * columns;
        for (int64_t j = 0; j < columns; ++j) sums[j] += static_cast<Total>(factor * terms[j]);
      }
    }
  }
  return result;
}

inline AnyTensor run(const MatMul& op, Tensors inputs) {
  if (type_of(*inputs[0]) == ElementType::float32) {
    return sums_of_products<float>(op, typed<float>(inputs[0]), typed<float>(inputs[1]));
  }
  const auto centred = [](const AnyTensor* input, int32_t zero_point) {
    return each<int16_t>(typed<int8_t>(input), [=](int8_t value) { return value - zero_point; });
  };
  // Unsigned, so that they wrap as the device's do.
  const auto sums = sums_of_products<uint32_t>(op, centred(inputs[0], op.a.zero_point),
                                               centred(inputs[1], op.b.zero_point));
  const Multiplier multiplier = multiplier_of(op);
  return each<int8_t>(sums, [&](uint32_t sum) {
    return clamped(op.product.zero_point + multiplier.apply(static_cast<int32_t>(sum)), op.clamp);
  });
}

}  // namespace vtakit::host
