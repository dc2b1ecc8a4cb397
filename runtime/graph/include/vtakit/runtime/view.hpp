#pragma once

#include <functional>
#include <type_traits>

#include "vtakit/runtime/tensor.hpp"

namespace vtakit {

/// An order of axes: position i of a result is axis `axes[i]` of its source.
using Axes = std::vector<int64_t>;

inline const Axes nchw_to_nhwc{0, 2, 3, 1};
inline const Axes nhwc_to_nchw{0, 3, 1, 2};

/// Where the elements of an array lie, counted in elements. Its functions are NumPy's, and throw
/// InputError for what the array does not have.
struct Indexing {
  Shape shape;
  /// One for each axis; any sign.
  std::vector<int64_t> strides;
  int64_t offset = 0;

  static Indexing dense(const Shape& shape);

  /// `count` places of one axis, from `first` on and `step` apart.
  Indexing slice(int64_t axis, int64_t first, int64_t count, int64_t step = 1) const;
  Indexing transposed(const Axes& axes) const;
  Indexing broadcast(const Shape& larger) const;

  /// The offsets of the lowest element and of the highest.
  std::pair<int64_t, int64_t> bounds() const;
  /// Throws InputError, calling the array `role`, unless it has the shape `wanted`.
  void check(const Shape& wanted, std::string_view role) const;
  /// Throws InputError for an output that is broadcast.
  void check_distinct() const;
};

/// The two must have one shape, and elements of 1, 2, 4 or 8 bytes. No other byte of `target` is
/// written.
void copy_elements(const void* source, const Indexing& from, void* target, const Indexing& to,
                   int64_t element_bytes);

/// Some elements of an array that the caller owns.
template <class T>
struct View {
  using Element = std::remove_const_t<T>;

  View(T* array, Indexing places) : data(array), indexing(std::move(places)) {}
  /// Throws InputError unless `array` has exactly the shape's elements.
  View(std::span<T> array, const Shape& shape) : View(array.data(), Indexing::dense(shape)) {
    check_shape(shape, std::ssize(array), shape, "the array");
  }
  View(std::conditional_t<std::is_const_v<T>, const Tensor<Element>, Tensor<Element>>& tensor)
      : View(std::span<T>(tensor.values), tensor.shape) {}
  template <std::same_as<Element> Writable>
    requires std::is_const_v<T>
  View(const View<Writable>& other) : View(other.data, other.indexing) {}

  const Shape& shape() const { return indexing.shape; }
  View slice(int64_t axis, int64_t first, int64_t count, int64_t step = 1) const {
    return {data, indexing.slice(axis, first, count, step)};
  }
  View transposed(const Axes& axes) const { return {data, indexing.transposed(axes)}; }

  Tensor<Element> to_tensor() const {
    auto tensor = Tensor<Element>::zeros(shape());
    copy_elements(data, indexing, tensor.values.data(), Indexing::dense(shape()), sizeof(T));
    return tensor;
  }

  T* data;
  Indexing indexing;
};

template <class T>
View(Tensor<T>&) -> View<T>;
template <class T>
View(const Tensor<T>&) -> View<const T>;

template <class A, class B>
bool may_overlap(const View<A>& a, const View<B>& b) {
  const auto lies_before = [](const auto& low, const auto& high) {
    const void* end = low.data + low.indexing.bounds().second;
    const void* start = high.data + high.indexing.bounds().first;
    return std::less()(end, start);
  };
  return !lies_before(a, b) && !lies_before(b, a);
}

template <class T>
using ConstView = View<const T>;
using AnyView = OfAnyType<View>;
using AnyConstView = OfAnyType<ConstView>;

}  // namespace vtakit
