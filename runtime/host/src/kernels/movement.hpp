#pragma once

// Operators that move elements without looking at them.

#include <algorithm>

#include "kernels/kernel.hpp"

namespace vtakit::host {

inline Indexing places_of(const AnyTensor& tensor) { return Indexing::dense(shape_of(tensor)); }

inline void copy(const AnyTensor& source, const Indexing& from, AnyTensor& target,
                 const Indexing& to) {
  copy_elements(storage_of(source).data(), from, storage_of(target).data(), to,
                size_of(type_of(source)));
}

inline AnyTensor run(const Reshape& /*reshape*/, Tensors inputs) { return *inputs[0]; }

inline AnyTensor run(const Concatenate& operation, Tensors parts) {
  const int64_t axis = operation.axis;
  const auto shape_of_part = [&](const AnyTensor* part) {
    return operation.shape_of_part(shape_of(*part));
  };
  Shape shape = shape_of_part(parts.front());
  for (const AnyTensor* part : parts.subspan(1)) shape[axis] += shape_of_part(part)[axis];
  AnyTensor result = zeros(type_of(*parts.front()), shape);
  int64_t first = 0;
  for (const AnyTensor* part : parts) {
    const Indexing all = Indexing::dense(shape_of_part(part));
    copy(*part, all, result, places_of(result).slice(axis, first, all.shape[axis]));
    first += all.shape[axis];
  }
  return result;
}

inline AnyTensor run(const Pad& operation, Tensors inputs) {
  const AnyTensor& input = *inputs[0];
  Shape shape = shape_of(input);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] += operation.before[axis] + operation.after[axis];
  }
  AnyTensor result = zeros(type_of(input), shape);
  std::visit(
      [&]<class T>(Tensor<T>& all) {
        std::ranges::fill(all.values, static_cast<T>(operation.value));
      },
      result);
  Indexing inside = places_of(result);
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    inside = inside.slice(axis, operation.before[axis], shape_of(input)[axis]);
  }
  copy(input, places_of(input), result, inside);
  return result;
}

inline AnyTensor run(const Transpose& operation, Tensors inputs) {
  const AnyTensor& input = *inputs[0];
  return gather(input, places_of(input).transposed(operation.axes));
}

inline AnyTensor run(const StridedSlice& operation, Tensors inputs) {
  const AnyTensor& input = *inputs[0];
  Indexing part = places_of(input);
  for (int64_t axis = 0; const auto& [first, count, step] : operation.ranges) {
    part = part.slice(axis++, first, count, step);
  }
  return gather(input, part);
}

inline AnyTensor run(const Repeat& operation, Tensors inputs) {
  AnyTensor input = *inputs[0];
  Shape shape = shape_of(input);
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (operation.times[axis] == 1) continue;
    const int64_t length = element_count({shape.begin() + axis, shape.end()});
    const int64_t copied = element_count(shape) / length;
    input = gather(input, {{copied, operation.times[axis], length}, {length, 0, 1}});
    shape[axis] *= operation.times[axis];
  }
  shape_of(input) = shape;
  return input;
}

inline AnyTensor run(const Resize& operation, Tensors inputs) {
  const AnyTensor& input = *inputs[0];
  const auto [batch, height, width, channels] = as_image(shape_of(input));
  AnyTensor result = zeros(
      type_of(input), {batch, std::ssize(operation.rows), std::ssize(operation.columns), channels});
  const int64_t pixel_bytes = channels * size_of(type_of(input));
  const std::byte* source = storage_of(input).data();
  std::byte* next = storage_of(result).data();
  for (int64_t image = 0; image < batch; ++image) {
    for (const int64_t y : operation.rows) {
      for (const int64_t x : operation.columns) {
        next = std::copy_n(source + ((image * height + y) * width + x) * pixel_bytes, pixel_bytes,
                           next);
      }
    }
  }
  return result;
}

}  // namespace vtakit::host
