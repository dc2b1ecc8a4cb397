#pragma once

#include <optional>

#include "vtakit/runtime/view.hpp"

namespace vtakit::onnx {

/// Every axis in its place.
Axes same_axes(std::size_t rank);
/// With axis 1 at the end: from NCHW to NHWC.
Axes channels_last(std::size_t rank);
Axes inverse(const Axes& axes);

template <class T>
std::vector<T> permuted(const std::vector<T>& values, const Axes& axes) {
  std::vector<T> result;
  result.reserve(axes.size());
  for (const int64_t axis : axes) result.push_back(values[axis]);
  return result;
}

/// Where the elements of a tensor, counted in ONNX's order, lie in a dense value of the graph. It
/// does not depend on the tensor's shape, so reshaping keeps it, and transposing only reorders it.
class Order {
 public:
  /// One digit of an element's number.
  struct Digit {
    int64_t size = 1;
    int64_t stride = 1;
    auto operator<=>(const Digit&) const = default;
  };
  /// The most significant first.
  using Digits = std::vector<Digit>;

  /// Each element is where ONNX has it.
  Order() = default;
  explicit Order(const Digits& digits);

  bool is_plain() const { return digits_.empty(); }
  /// The digits of each axis. None if an axis of `shape` ends in the middle of a digit.
  std::optional<std::vector<Digits>> by_axis(const Shape& shape) const;
  std::optional<Order> transposed(const Shape& shape, const Axes& axes) const;
  int64_t place_of(int64_t element) const;
  /// With an axis for each digit. These three are for an order that is not plain.
  Indexing indexing() const;
  /// The shortest shape of the value for which `transposition` has an answer.
  Shape value_shape() const;
  /// What brings a value of that shape into ONNX's order, if anything does.
  std::optional<Axes> transposition(const Shape& value) const;

  auto operator<=>(const Order&) const = default;

 private:
  /// No two of them could be one, and there are none if one would do.
  Digits digits_;
};

}  // namespace vtakit::onnx
