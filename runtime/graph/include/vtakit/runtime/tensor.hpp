#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit {

using Shape = std::vector<int64_t>;

inline constexpr int64_t max_tensor_elements = int64_t{1} << 30;
inline constexpr int64_t max_tensor_rank = 8;

/// Throws UnsupportedError for a shape without elements or over the limits, and InputError for a
/// negative size.
int64_t element_count(const Shape& shape);

/// As in `1x32x32x3`.
std::string to_string(const Shape& shape);

/// By NumPy's rules. Throws InputError for shapes that do not broadcast.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// A dense array whose last axis varies fastest.
template <class T>
struct Tensor {
  using Element = T;

  Shape shape;
  std::vector<T> values;

  static Tensor zeros(const Shape& shape) { return {shape, std::vector<T>(element_count(shape))}; }
  bool operator==(const Tensor&) const = default;
};

/// In the order of `OfAnyType`.
enum class ElementType : uint8_t { int8, uint8, int32, float32, int64 };

/// As NumPy names it.
std::string_view name_of(ElementType type);
constexpr int64_t size_of(ElementType type) {
  if (type == ElementType::int64) return 8;
  return type < ElementType::int32 ? 1 : 4;
}
/// For int8 and uint8.
constexpr int32_t lowest_of(ElementType type) { return type == ElementType::int8 ? -128 : 0; }

template <template <class> class Array>
using OfAnyType =
    std::variant<Array<int8_t>, Array<uint8_t>, Array<int32_t>, Array<float>, Array<int64_t>>;
using AnyTensor = OfAnyType<Tensor>;

AnyTensor zeros(ElementType type, const Shape& shape);
inline ElementType type_of(const AnyTensor& tensor) {
  return static_cast<ElementType>(tensor.index());
}
const Shape& shape_of(const AnyTensor& tensor);
Shape& shape_of(AnyTensor& tensor);
std::span<const std::byte> storage_of(const AnyTensor& tensor);
std::span<std::byte> storage_of(AnyTensor& tensor);

/// Throws InputError, calling the tensor `role`, unless `found` is `wanted` and there are as many
/// `values` as places.
void check_shape(const Shape& found, int64_t values, const Shape& wanted, std::string_view role);

template <class T>
void check_shape(const Tensor<T>& tensor, const Shape& wanted, std::string_view role) {
  check_shape(tensor.shape, std::ssize(tensor.values), wanted, role);
}

/// The shape of NHWC data.
struct ImageShape {
  int64_t batch = 1;
  int64_t height = 1;
  int64_t width = 1;
  int64_t channels = 1;

  Shape shape() const { return {batch, height, width, channels}; }
  auto operator<=>(const ImageShape&) const = default;
};

/// Any shape as an image with the same order of elements: the last axis is the channels, and the
/// axes that are missing at the front are 1.
ImageShape as_image(const Shape& shape);

}  // namespace vtakit
