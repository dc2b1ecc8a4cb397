#include "vtakit/runtime/tensor.hpp"

#include <fmt/format.h>

namespace vtakit {

int64_t element_count(const Shape& shape) {
  if (std::ssize(shape) > max_tensor_rank) {
    throw UnsupportedError(
        fmt::format("{} axes are over the limit of {}", shape.size(), max_tensor_rank));
  }
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 1) {
      const std::string complaint = fmt::format("the shape {} has no elements", to_string(shape));
      if (size == 0) throw UnsupportedError(complaint);
      throw InputError(complaint);
    }
    if (size > max_tensor_elements / count) {
      throw UnsupportedError(fmt::format("the shape {} is over the limit of {} elements",
                                         to_string(shape), max_tensor_elements));
    }
    count *= size;
  }
  return count;
}

std::string to_string(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shape(b, a);
  Shape result = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    int64_t& size = result[a.size() - b.size() + axis];
    if (size == 1) size = b[axis];
    if (b[axis] != 1 && b[axis] != size) {
      throw InputError(
          fmt::format("the shapes {} and {} do not broadcast", to_string(a), to_string(b)));
    }
  }
  return result;
}

std::string_view name_of(ElementType type) {
  constexpr EnumArray<ElementType, std::string_view, 5> names{
      {"int8", "uint8", "int32", "float32", "int64"}};
  return names[type];
}

AnyTensor zeros(ElementType type, const Shape& shape) {
  switch (type) {
    case ElementType::int8: return Tensor<int8_t>::zeros(shape);
    case ElementType::uint8: return Tensor<uint8_t>::zeros(shape);
    case ElementType::int32: return Tensor<int32_t>::zeros(shape);
    case ElementType::float32: return Tensor<float>::zeros(shape);
    case ElementType::int64: return Tensor<int64_t>::zeros(shape);
  }
  throw InputError("there is no such type of element");
}

const Shape& shape_of(const AnyTensor& tensor) {
  return std::visit([](const auto& typed) -> const Shape& { return typed.shape; }, tensor);
}

Shape& shape_of(AnyTensor& tensor) {
  return std::visit([](auto& typed) -> Shape& { return typed.shape; }, tensor);
}

std::span<const std::byte> storage_of(const AnyTensor& tensor) {
  return std::visit([](const auto& typed) { return std::as_bytes(std::span(typed.values)); },
                    tensor);
}

std::span<std::byte> storage_of(AnyTensor& tensor) {
  return std::visit([](auto& typed) { return std::as_writable_bytes(std::span(typed.values)); },
                    tensor);
}

void check_shape(const Shape& found, int64_t values, const Shape& wanted, std::string_view role) {
  if (found != wanted) {
    throw InputError(fmt::format("{} has the shape {}, but must be {}", role, to_string(found),
                                 to_string(wanted)));
  }
  if (values != element_count(wanted)) {
    throw InputError(fmt::format("{} has {} values, but its shape {} needs {}", role, values,
                                 to_string(wanted), element_count(wanted)));
  }
}

ImageShape as_image(const Shape& shape) {
  const auto from_end = [&](std::size_t axis) {
    return axis < shape.size() ? shape.rbegin()[axis] : 1;
  };
  ImageShape image{.height = from_end(2), .width = from_end(1), .channels = from_end(0)};
  for (std::size_t axis = 3; axis < shape.size(); ++axis) image.batch *= from_end(axis);
  return image;
}

}  // namespace vtakit
