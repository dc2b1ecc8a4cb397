#pragma once

// Operators that give indices, and those that follow them.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "kernels/kernel.hpp"
#include "kernels/quantization.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit::host {

/// `choose` takes the values of each line along `axis`, and a span for its `count` indices.
template <class Choose>
AnyTensor indices_along(int64_t axis, int64_t count, const AnyTensor& input, Choose choose) {
  Shape shape = shape_of(input);
  const int64_t stride = Indexing::dense(shape).strides[axis];
  const int64_t length = std::exchange(shape[axis], count);
  auto result = Tensor<int64_t>::zeros(shape);
  std::vector<int64_t> chosen(count);
  const auto fill = [&]<class T>(const Tensor<T>& tensor) {
    std::vector<T> line(length);
    for (int64_t number = 0; number < std::ssize(result.values) / count; ++number) {
      const int64_t outer = number / stride;
      const int64_t inner = number % stride;
      for (int64_t i = 0; i < length; ++i) {
        line[i] = tensor.values[(outer * length + i) * stride + inner];
      }
      choose(line, std::span(chosen));
      for (int64_t i = 0; i < count; ++i) {
        result.values[(outer * count + i) * stride + inner] = chosen[i];
      }
    }
  };
  std::visit(fill, input);
  return result;
}

inline AnyTensor run(const ArgMax& op, Tensors inputs) {
  const AnyTensor indices =
      indices_along(op.axis, 1, *inputs[0], [&](const auto& line, std::span<int64_t> chosen) {
        int64_t best = 0;
        for (int64_t i = 1; i < std::ssize(line); ++i) {
          const bool is_better = op.seeks_smallest ? line[i] < line[best] : line[i] > line[best];
          if (is_better || (op.takes_last && line[i] == line[best])) best = i;
        }
        chosen[0] = best;
      });
  return run(Cast{op.result}, std::array{&indices});
}

inline AnyTensor run(const TopK& op, Tensors inputs) {
  std::vector<int64_t> order(shape_of(*inputs[0])[op.axis]);
  const auto is_less = [](auto x, auto y) { return x < y || (std::isnan(y) && !std::isnan(x)); };
  return indices_along(
      op.axis, op.count, *inputs[0], [&](const auto& line, std::span<int64_t> chosen) {
        std::iota(order.begin(), order.end(), 0);
        std::partial_sort_copy(order.begin(), order.end(), chosen.begin(), chosen.end(),
                               [&](int64_t i, int64_t j) {
                                 if (is_less(line[i], line[j])) return op.seeks_smallest;
                                 return is_less(line[j], line[i]) ? !op.seeks_smallest : i < j;
                               });
      });
}

/// Each from 0 to `length` - 1. Throws InputError for one that points outside the axis.
inline std::vector<int64_t> checked_indices(const AnyTensor* indices, int64_t length,
                                            bool counts_from_end) {
  auto wide = std::get<Tensor<int64_t>>(run(Cast{ElementType::int64}, std::array{indices}));
  for (int64_t& index : wide.values) {
    check_range("an index", index, counts_from_end ? -length : 0, length - 1);
    if (index < 0) index += length;
  }
  return std::move(wide.values);
}

inline AnyTensor run(const Gather& op, Tensors inputs) {
  const std::span source = storage_of(*inputs[0]);
  const ElementType type = type_of(*inputs[0]);
  Shape shape = shape_of(*inputs[0]);
  const int64_t length = shape[op.axis];
  const int64_t slice_bytes = Indexing::dense(shape).strides[op.axis] * size_of(type);
  const std::vector<int64_t> indices = checked_indices(inputs[1], length, op.counts_from_end);
  shape[op.axis] = std::ssize(indices);
  AnyTensor result = zeros(type, shape);
  auto next = storage_of(result).begin();
  for (int64_t first = 0; first < std::ssize(source); first += length * slice_bytes) {
    for (const int64_t index : indices) {
      next = std::copy_n(&source[first + index * slice_bytes], slice_bytes, next);
    }
  }
  return result;
}

inline AnyTensor run(const GatherElements& op, Tensors inputs) {
  const Indexing source = Indexing::dense(shape_of(*inputs[0]));
  const Shape& shape = shape_of(*inputs[1]);
  const int64_t bytes = size_of(type_of(*inputs[0]));
  const std::byte* elements = storage_of(*inputs[0]).data();
  AnyTensor result = zeros(type_of(*inputs[0]), shape);
  auto next = storage_of(result).begin();
  int64_t number = 0;
  for (const int64_t index :
       checked_indices(inputs[1], source.shape[op.axis], /*counts_from_end=*/true)) {
    int64_t place = 0;
    int64_t rest = number++;
    for (int64_t axis = std::ssize(shape) - 1; axis >= 0; rest /= shape[axis--]) {
      place += (axis == op.axis ? index : rest % shape[axis]) * source.strides[axis];
    }
    next = std::copy_n(elements + place * bytes, bytes, next);
  }
  return result;
}

}  // namespace vtakit::host
