#include "vtakit/runtime/view.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "tensors/axes.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit {
namespace {

template <class Element>
void copy_axis(const Element* source, const Indexing& from, Element* target, const Indexing& to,
               std::size_t axis) {
  const int64_t count = from.shape[axis];
  const int64_t source_stride = from.strides[axis];
  const int64_t target_stride = to.strides[axis];
  if (axis + 1 < from.shape.size()) {
    for (int64_t i = 0; i < count; ++i) {
      copy_axis(source + i * source_stride, from, target + i * target_stride, to, axis + 1);
    }
  } else if (source_stride == 1 && target_stride == 1) {
    std::copy_n(source, count, target);
  } else {
    for (int64_t i = 0; i < count; ++i) target[i * target_stride] = source[i * source_stride];
  }
}

template <std::size_t Size>
void copy_as(const void* source, const Indexing& from, void* target, const Indexing& to) {
  using Element = std::array<std::byte, Size>;
  copy_axis(static_cast<const Element*>(source) + from.offset, from,
            static_cast<Element*>(target) + to.offset, to, 0);
}

void check_strides(const Indexing& indexing) {
  if (indexing.strides.size() != indexing.shape.size()) {
    throw InputError(fmt::format("a view of the shape {} has {} strides", to_string(indexing.shape),
                                 indexing.strides.size()));
  }
}

}  // namespace

Indexing Indexing::dense(const Shape& shape) {
  Indexing result{shape};
  int64_t stride = element_count(shape);
  for (const int64_t size : shape) result.strides.push_back(stride /= size);
  return result;
}

Indexing Indexing::slice(int64_t axis, int64_t first, int64_t count, int64_t step) const {
  check_strides(*this);
  check_range("the axis", axis, 0, std::ssize(shape) - 1);
  check_range("a slice's length", count, 1, max_tensor_elements);
  check_range("a slice's step", step, -max_tensor_elements, max_tensor_elements);
  check_range("a slice's first index", first, 0, shape[axis] - 1);
  check_range("a slice's last index", first + (count - 1) * step, 0, shape[axis] - 1);
  Indexing result = *this;
  result.offset += first * strides[axis];
  result.shape[axis] = count;
  if (count > 1) result.strides[axis] *= step;
  return result;
}

Indexing Indexing::transposed(const Axes& axes) const {
  check_strides(*this);
  if (!std::ranges::is_permutation(same_axes(shape.size()), axes)) {
    throw InputError(fmt::format("({:.60}) is no order of the axes of {}",
                                 fmt::to_string(fmt::join(axes, ", ")), to_string(shape)));
  }
  return {permuted(shape, axes), permuted(strides, axes), offset};
}

Indexing Indexing::broadcast(const Shape& larger) const {
  check_strides(*this);
  if (broadcast_shape(shape, larger) != larger) {
    throw InputError(
        fmt::format("{} does not broadcast to {}", to_string(shape), to_string(larger)));
  }
  Indexing result{larger, std::vector<int64_t>(larger.size() - shape.size()), offset};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    result.strides.push_back(shape[axis] == 1 ? 0 : strides[axis]);
  }
  return result;
}

std::pair<int64_t, int64_t> Indexing::bounds() const {
  check_strides(*this);
  std::pair result{offset, offset};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? result.first : result.second) += (shape[axis] - 1) * strides[axis];
  }
  return result;
}

void Indexing::check(const Shape& wanted, std::string_view role) const {
  check_shape(shape, element_count(wanted), wanted, role);
  check_strides(*this);
}

void Indexing::check_distinct() const {
  check_strides(*this);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) {
      throw InputError(fmt::format("an output has the stride 0 along axis {}", axis));
    }
  }
}

void copy_elements(const void* source, const Indexing& from, void* target, const Indexing& to,
                   int64_t element_bytes) {
  check_strides(from);
  check_strides(to);
  check_shape(from.shape, element_count(from.shape), to.shape, "the source");
  if (from.shape.empty()) {
    return copy_elements(source, from.broadcast({1}), target, to.broadcast({1}), element_bytes);
  }
  switch (element_bytes) {
    case 1: return copy_as<1>(source, from, target, to);
    case 2: return copy_as<2>(source, from, target, to);
    case 4: return copy_as<4>(source, from, target, to);
    case 8: return copy_as<8>(source, from, target, to);
    default: throw UnsupportedError(fmt::format("a view has elements of {} bytes", element_bytes));
  }
}

}  // namespace vtakit
