#include "onnx/layout.hpp"

#include <algorithm>
#include <ranges>

namespace vtakit::importer::onnx {

Axes channels_last(std::size_t rank) {
  Axes axes = same_axes(rank);
  if (rank > 2) std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return axes;
}

Layout::Layout(const Digits& digits) {
  for (const Digit& digit : digits) {
    if (!digits_.empty() && digits_.back().stride == digit.size * digit.stride) {
      digits_.back() = {digits_.back().size * digit.size, digit.stride};
    } else {
      digits_.push_back(digit);
    }
  }
  if (digits_.size() == 1) digits_.clear();
}

std::optional<std::vector<Layout::Digits>> Layout::by_axis(const Shape& shape) const {
  Digits rest = is_contiguous() ? Digits{{element_count(shape), 1}} : digits_;
  std::vector<Digits> axes(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    for (int64_t needed = shape[axis]; needed > 1;) {
      Digit& last = rest.back();
      const int64_t taken = std::min(needed, last.size);
      if (std::max(needed, last.size) % taken != 0) return std::nullopt;
      axes[axis].insert(axes[axis].begin(), {taken, last.stride});
      needed /= taken;
      last = {last.size / taken, last.stride * taken};
      if (last.size == 1) rest.pop_back();
    }
  }
  return axes;
}

std::optional<Layout> Layout::transposed(const Shape& shape, const Axes& axes) const {
  if (std::ranges::is_sorted(axes)) return *this;
  const auto parts = by_axis(shape);
  if (!parts) return std::nullopt;
  Digits digits;
  for (const int64_t axis : axes) std::ranges::copy((*parts)[axis], std::back_inserter(digits));
  Layout result(digits);
  if (std::ssize(result.digits_) > max_tensor_rank) return std::nullopt;
  return result;
}

int64_t Layout::place_of(int64_t element) const {
  if (is_contiguous()) return element;
  int64_t place = 0;
  for (const Digit& digit : std::views::reverse(digits_)) {
    place += element % digit.size * digit.stride;
    element /= digit.size;
  }
  return place;
}

Indexing Layout::indexing() const {
  Indexing result;
  for (const Digit& digit : digits_) {
    result.shape.push_back(digit.size);
    result.strides.push_back(digit.stride);
  }
  return result;
}

Shape Layout::value_shape() const {
  Digits sorted = digits_;
  std::ranges::sort(sorted, std::greater(), &Digit::stride);
  Shape shape;
  for (const Digit& digit : sorted) shape.push_back(digit.size);
  return shape;
}

std::optional<Axes> Layout::transposition(const Shape& value) const {
  const std::vector<int64_t> strides = Indexing::dense(value).strides;
  Axes axes;
  for (int64_t axis = 0; axis < std::ssize(value); ++axis) {
    if (value[axis] == 1) axes.push_back(axis);
  }
  for (const auto& [size, stride] : digits_) {
    int64_t covered = 1;
    for (int64_t axis = 0; axis < std::ssize(value); ++axis) {
      if (value[axis] == 1 || strides[axis] < stride || strides[axis] >= stride * size) continue;
      axes.push_back(axis);
      covered *= value[axis];
    }
    if (covered != size) return std::nullopt;
  }
  return axes;
}

}  // namespace vtakit::importer::onnx
