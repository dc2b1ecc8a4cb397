// Constants, and the operators that only change how a tensor is seen.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "check_limit.hpp"
#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

template <class T>
LazyTensor listed(OperatorReader& op, Shape shape, std::vector<T> values) {
  return constant_tensor(op.builder(), std::is_integral_v<T> ? DataType::int64 : DataType::float32,
                         Tensor<T>{std::move(shape), std::move(values)});
}

template <class T>
LazyTensor listed(OperatorReader& op, const std::vector<T>& values) {
  return listed(op, {std::ssize(values)}, values);
}

/// Refuses a list of sizes that is too long to be a shape before anything prints it.
Shape read_shape(OperatorReader& op, std::size_t index) {
  Shape shape = op.integers(index);
  check_limit("the number of axes", std::ssize(shape), 0, max_tensor_rank);
  return shape;
}

LazyTensor constant(OperatorReader& op) {
  if (const auto* value = op.find<TensorRecord>("value")) return op.constants().read(*value);
  if (const auto* value = op.find<int64_t>("value_int")) return listed<int64_t>(op, {}, {*value});
  if (const auto* value = op.find<float>("value_float")) return listed<float>(op, {}, {*value});
  if (const auto* values = op.find<Integers>("value_ints")) return listed(op, *values);
  if (const auto* values = op.find<std::vector<float>>("value_floats")) {
    return listed(op, *values);
  }
  op.object_to_unread();
  OperatorReader::refuse("value", "is missing");
}

LazyTensor constant_of_shape(OperatorReader& op) {
  DataType type = DataType::float32;
  std::vector<double> value{0};
  if (const auto* record = op.find<TensorRecord>("value")) {
    type = record->type;
    value = numbers_of(op.builder(), op.constants().read(*record));
    if (value.size() != 1) OperatorReader::refuse("value", "must have one element");
  }
  const Shape shape = read_shape(op, 0);
  op.builder().charge(count_or_zero(shape) * size_of(stored_type(type)));
  return constant_from(op.builder(), type, shape, [&](int64_t) { return value.front(); });
}

LazyTensor dropout(OperatorReader& op) {
  // The seed and the ratio, as an attribute or an input, are for training.
  op.allow("ratio");
  op.allow("seed");
  op.has(1);
  if (op.has(2) && op.number(2, DataType::boolean) != 0) {
    throw UnsupportedError("training_mode is not supported");
  }
  return op.input(0);
}

LazyTensor flatten(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  auto axis = op.attribute<int64_t>("axis", 1);
  if (axis != std::ssize(x.shape)) axis = absolute_axis(axis, x.rank());
  const auto middle = x.shape.begin() + axis;
  return reshaped(
      x, {element_count({x.shape.begin(), middle}), element_count({middle, x.shape.end()})});
}

LazyTensor identity(OperatorReader& op) { return op.input_or_empty(0); }

LazyTensor range(OperatorReader& op) {
  using enum DataType;
  const DataType type = op.input(0, {float32, int32, int64}).type;
  const double start = op.number(0, type);
  const double limit = op.number(1, type);
  const double step = op.number(2, type);
  const double steps = std::ceil((limit - start) / step);
  if (!std::isfinite(steps)) throw InputError("it has no end");
  if (type == int64 && std::max(std::abs(start), std::abs(limit)) > 0x1p52) {
    throw UnsupportedError("a range beyond 2^52 is not supported");
  }
  const Shape shape{static_cast<int64_t>(std::clamp<double>(steps, 0, INT32_MAX))};
  op.builder().charge(8 * count_or_zero(shape));
  return constant_from(op.builder(), type, shape,
                       [&](int64_t i) { return start + static_cast<double>(i) * step; });
}

LazyTensor reshape(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  Shape shape = read_shape(op, 1);
  if (!op.flag("allowzero")) {
    for (std::size_t axis = 0; axis < std::min(shape.size(), x.rank()); ++axis) {
      if (shape[axis] == 0) shape[axis] = x.shape[axis];
    }
  }
  return reshaped(x, complete_shape(shape, x.shape));
}

LazyTensor shape(OperatorReader& op) {
  const Shape& sizes = op.input_or_empty(0).shape;
  const int64_t rank = std::ssize(sizes);
  const auto bound = [&](std::string_view name, int64_t otherwise) {
    const auto axis = op.attribute<int64_t>(name, otherwise);
    return sizes.begin() + std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const auto first = bound("start", 0);
  return listed(op, Integers(first, std::max(first, bound("end", rank))));
}

LazyTensor squeeze(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  const std::optional<Integers> axes = op.integers("axes", 1);
  const std::vector<bool> chosen = chosen_axes(axes.value_or(Integers()), x.rank());
  Shape shape;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (axes ? !chosen[axis] : x.shape[axis] != 1) shape.push_back(x.shape[axis]);
  }
  return reshaped(x, shape);
}

LazyTensor transpose(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  Axes reversed = same_axes(x.rank());
  std::ranges::reverse(reversed);
  return transposed(op.builder(), x, op.attribute<Integers>("perm", reversed));
}

LazyTensor unsqueeze(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  const std::optional<Integers> axes = op.integers("axes", 1);
  if (!axes) throw InputError("its axes are missing");
  Shape shape;
  auto size = x.shape.begin();
  for (const bool is_new : chosen_axes(*axes, x.rank() + axes->size())) {
    shape.push_back(is_new ? 1 : *size++);
  }
  return reshaped(x, shape);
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

std::vector<Row> shape_rows() {
  using enum AxisUse;
  return {
      {"Constant", constant, other, becomes<>(), "no strings or sparse tensors"},
      {"ConstantOfShape", constant_of_shape, other, becomes<>(), "a constant shape"},
      {"Range", range, other, becomes<>(), "bounds that follow from constants and shapes"},
      {"Shape", shape, other, becomes<>(), ""},
      {"Dropout", dropout, kept, becomes<>(), "not in training mode; no mask"},
      {"Identity", identity, kept, becomes<Reshape>(), ""},
      {"Flatten", flatten, other, becomes<Reshape>(), ""},
      {"Reshape", reshape, other, becomes<Reshape>(),
       "a shape that follows from constants and shapes"},
      {"Squeeze", squeeze, other, becomes<Reshape>(), "constant axes"},
      {"Unsqueeze", unsqueeze, other, becomes<Reshape>(), "constant axes"},
      {"Transpose", transpose, other, becomes<Transpose>(), ""},
  };
}

}  // namespace vtakit::importer::onnx
