// Constants, and the operators that only change how a tensor is seen.

#include <algorithm>

#include <fmt/format.h>

#include "importer.hpp"
#include "onnx/translations.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit::onnx {
namespace {

template <class T>
Flow listed(Call& call, DataType type, const Shape& shape, const T* values) {
  const auto number = [&](int64_t i) { return static_cast<double>(values[i]); };
  return constant_from(call.draft(), type, shape, number);
}

template <class T>
Flow listed(Call& call, DataType type, const std::vector<T>& values) {
  return listed(call, type, {std::ssize(values)}, values.data());
}

/// Refuses a list of sizes that is too long to be a shape before anything prints it.
Shape read_shape(Call& call, std::size_t index) {
  Shape shape = call.integers(index);
  check_range("the number of axes", std::ssize(shape), 0, max_tensor_rank);
  return shape;
}

}  // namespace

std::vector<bool> chosen_axes(const Integers& axes, std::size_t rank) {
  std::vector<bool> chosen(rank);
  for (const int64_t number : axes) {
    const int64_t axis = absolute_axis(number, rank);
    if (chosen[axis]) throw InputError(fmt::format("it names axis {} twice", axis));
    chosen[axis] = true;
  }
  return chosen;
}

Flow constant(Call& call) {
  using enum DataType;
  if (const auto* value = call.find<TensorRecord>("value")) return call.constants().read(*value);
  if (const auto* value = call.find<int64_t>("value_int")) return listed(call, int64, {}, value);
  if (const auto* value = call.find<float>("value_float")) return listed(call, float32, {}, value);
  if (const auto* values = call.find<Integers>("value_ints")) return listed(call, int64, *values);
  if (const auto* values = call.find<std::vector<float>>("value_floats")) {
    return listed(call, float32, *values);
  }
  call.refuse_unread();
  Call::refuse("value", "is missing");
}

Flow constant_of_shape(Call& call) {
  DataType type = DataType::float32;
  std::vector<double> value{0};
  if (const auto* record = call.find<TensorRecord>("value")) {
    type = record->type;
    value = numbers_of(call.draft(), call.constants().read(*record));
    if (value.size() != 1) Call::refuse("value", "must have one element");
  }
  const Shape shape = read_shape(call, 0);
  call.draft().spend(count_or_zero(shape) * size_of(stored_type(type)));
  return constant_from(call.draft(), type, shape, [&](int64_t) { return value.front(); });
}

Flow dropout(Call& call) {
  // The seed and the ratio, as an attribute or an input, are for training.
  call.allow("ratio");
  call.allow("seed");
  call.has(1);
  if (call.has(2) && call.number(2, DataType::boolean) != 0) {
    throw InputError("training_mode is not supported");
  }
  return call.input(0);
}

Flow flatten(Call& call) {
  const Flow& x = call.input(0);
  auto axis = call.attribute<int64_t>("axis", 1);
  if (axis != std::ssize(x.shape)) axis = absolute_axis(axis, x.rank());
  const auto middle = x.shape.begin() + axis;
  return reshaped(
      x, {element_count({x.shape.begin(), middle}), element_count({middle, x.shape.end()})});
}

Flow identity(Call& call) { return call.input_or_empty(0); }

Flow reshape(Call& call) {
  const Flow& x = call.input(0);
  Shape shape = read_shape(call, 1);
  if (!call.flag("allowzero")) {
    for (std::size_t axis = 0; axis < std::min(shape.size(), x.rank()); ++axis) {
      if (shape[axis] == 0) shape[axis] = x.shape[axis];
    }
  }
  return reshaped(x, complete_shape(shape, x.shape));
}

Flow shape(Call& call) {
  const Shape& sizes = call.input_or_empty(0).shape;
  const int64_t rank = std::ssize(sizes);
  const auto bound = [&](std::string_view name, int64_t otherwise) {
    const auto axis = call.attribute<int64_t>(name, otherwise);
    return sizes.begin() + std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const auto first = bound("start", 0);
  return listed(call, DataType::int64, Integers(first, std::max(first, bound("end", rank))));
}

Flow squeeze(Call& call) {
  const Flow& x = call.input(0);
  const std::optional<Integers> axes = call.integers("axes", 1);
  const std::vector<bool> chosen = chosen_axes(axes.value_or(Integers()), x.rank());
  Shape shape;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (axes ? !chosen[axis] : x.shape[axis] != 1) shape.push_back(x.shape[axis]);
  }
  return reshaped(x, shape);
}

Flow transpose(Call& call) {
  const Flow& x = call.input(0);
  Axes reversed = same_axes(x.rank());
  std::ranges::reverse(reversed);
  return transposed(call.draft(), x, call.attribute<Integers>("perm", reversed));
}

Flow unsqueeze(Call& call) {
  const Flow& x = call.input(0);
  const std::optional<Integers> axes = call.integers("axes", 1);
  if (!axes) throw InputError("its axes are missing");
  Shape shape;
  auto size = x.shape.begin();
  for (const bool is_new : chosen_axes(*axes, x.rank() + axes->size())) {
    shape.push_back(is_new ? 1 : *size++);
  }
  return reshaped(x, shape);
}

}  // namespace vtakit::onnx
