// The operators of two tensors, each in the cheapest form that its operands allow. `calculate`
// gives them one rank for the functions before it.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "arithmetic/binary_functions.hpp"
#include "onnx/translations.hpp"
#include "tensors/gather.hpp"

namespace vtakit::importer::onnx {
namespace {

LazyTensor with_rank(const LazyTensor& x, std::size_t rank) {
  Shape shape = x.shape;
  shape.insert(shape.begin(), rank - x.rank(), 1);
  return reshaped(x, shape);
}

/// The arithmetic of shapes, which must not wrap, and may divide.
LazyTensor integer_constant(GraphBuilder& builder, Arithmetic kind, const LazyTensor& a,
                            const LazyTensor& b, const Shape& shape) {
  builder.charge(12 * element_count(shape));
  const auto left = std::get<Tensor<int32_t>>(broadcast(constant_elements(builder, a), shape));
  const auto right = std::get<Tensor<int32_t>>(broadcast(constant_elements(builder, b), shape));
  return constant_from(builder, a.type, shape, [&](int64_t i) {
    const double x = left.values[i];
    const double y = right.values[i];
    const double result =
        with_function<double>(kind, [&](auto function) { return function(x, y); });
    if (!std::isfinite(result)) throw InputError("it divides by 0");
    if (std::max({std::abs(x), std::abs(y), std::abs(result)}) >= INT32_MAX) {
      throw UnsupportedError("arithmetic on constants beyond int32 is not supported");
    }
    return result;
  });
}

bool is_single_constant(const LazyTensor& x) {
  return x.is_constant && element_count(x.shape) == 1;
}

bool lie_alike(const LazyTensor& a, const LazyTensor& b) {
  return a.shape == b.shape && a.layout == b.layout && a.storage->shape == b.storage->shape;
}

/// Whether `other` is a constant that broadcasts to `x`, and varies only along the last axis of its
/// storage. Behind a layer, that is one number or one for each filter.
bool is_by_stored_channel(const LazyTensor& other, const LazyTensor& x) {
  if (!other.is_constant) return false;
  const auto digits = x.layout.by_axis(x.shape);
  const Layout::Digits channels{{as_image(x.storage->shape).channels, 1}};
  for (std::size_t axis = 0; axis < other.rank(); ++axis) {
    if (other.shape[axis] > 1 && (!digits || (*digits)[axis] != channels)) return false;
  }
  return true;
}

/// A quantised layer with `other` as a part of its bias, if that is what the two are.
std::optional<LazyTensor> as_bias(GraphBuilder& builder, const LazyTensor& layer,
                                  const LazyTensor& other) {
  const auto* form = layer.as<Deferred>();
  if (form == nullptr || !form->with_bias || !is_by_stored_channel(other, layer)) {
    return std::nullopt;
  }
  const int64_t filters = layer.storage->shape.back();
  builder.charge(16 * filters);
  std::vector<double> numbers = numbers_of(builder, other);
  numbers.resize(filters, double{numbers.front()});
  return layer.with_storage(layer.type, form->with_bias(numbers), layer.storage->label);
}

/// Without moving an element, if one operand is a constant that allows it, or both lie alike. Then
/// nothing stands between the nodes that the graph's passes can fuse.
std::optional<LazyTensor> where_stored(OperatorReader& op, Arithmetic kind, const LazyTensor& a,
                                       const LazyTensor& b) {
  GraphBuilder& builder = op.builder();
  const auto stored = [&](const LazyTensor& x) { return value_of(builder, *x.storage); };
  const auto as_list = [&](const LazyTensor& x) {
    const int64_t count = element_count(x.shape);
    return builder.arrange(stored(x), x.layout, count > 1 ? Shape{count} : Shape{});
  };
  const auto like = [&](const LazyTensor& x, const std::vector<ValueId>& inputs) {
    return x.with_storage(x.type, builder.add(kind, inputs, op.label()), op.label());
  };
  if (is_by_stored_channel(b, a)) return like(a, {stored(a), as_list(b)});
  if (is_by_stored_channel(a, b)) return like(b, {as_list(a), stored(b)});
  if (lie_alike(a, b)) return like(a, {stored(a), stored(b)});
  return std::nullopt;
}

LazyTensor in_best_axes(OperatorReader& op, const Operator& operation, const LazyTensor& a,
                        const LazyTensor& b, const Shape& shape) {
  GraphBuilder& builder = op.builder();
  const Axes axes = op.best_axes(std::array{a, b});
  const ValueId result =
      builder.add(operation, {value_of(builder, a, axes), value_of(builder, b, axes)}, op.label());
  return lazy_tensor(a.type, permuted(shape, axes), axes, result, op.label());
}

/// The sum or the product of two dequantised tensors.
std::optional<LazyTensor> of_quantized(OperatorReader& op, Arithmetic kind, const LazyTensor& a,
                                       const LazyTensor& b, const Shape& shape) {
  const std::optional<LazyTensor> x = integers_of(op.builder(), a);
  const std::optional<LazyTensor> y = integers_of(op.builder(), b);
  if (!x || !y || (a.is_constant && b.is_constant)) return std::nullopt;
  const Label label = op.label();
  // The host takes a product in any order.
  const bool stays = kind == Arithmetic::multiply && lie_alike(a, b);
  const Axes axes = stays ? stored_axes(a) : op.best_axes(std::array{a, b});
  const auto real = [=](GraphBuilder& builder) {
    return builder.add(kind, {value_of(builder, a, axes), value_of(builder, b, axes)}, label);
  };
  const auto quantized = [=](GraphBuilder& builder, const Quantization& to) {
    const Operator operation = kind == Arithmetic::add
                                   ? Operator(Add{*x->quantization, *y->quantization, to})
                                   : Operator(Multiply{*x->quantization, *y->quantization, to});
    return builder.add(operation, {value_of(builder, *x, axes), value_of(builder, *y, axes)}, label,
                       {}, to);
  };
  return lazy_tensor(a.type, permuted(shape, axes), axes, Deferred{real, quantized}, label);
}

std::optional<LazyTensor> of_reals(OperatorReader& op, Arithmetic kind, const LazyTensor& a,
                                   const LazyTensor& b, const Shape& shape) {
  std::optional<LazyTensor> result;
  if (kind == Arithmetic::add) {
    result = as_bias(op.builder(), a, b);
    if (!result) result = as_bias(op.builder(), b, a);
    if (!result) result = of_quantized(op, kind, a, b, shape);
  } else if (kind == Arithmetic::multiply && !is_single_constant(a) && !is_single_constant(b)) {
    result = of_quantized(op, kind, a, b, shape);
  }
  return result ? result : where_stored(op, kind, a, b);
}

template <Arithmetic Kind>
LazyTensor binary(OperatorReader& op) {
  const LazyTensor& a = op.input(0);
  return calculate(op, Kind, a, op.input(1));
}

template <Arithmetic Kind>
LazyTensor qlinear_binary(OperatorReader& op) {
  const LazyTensor a = dequantize(op, 0, 1);
  const LazyTensor y = calculate(op, Kind, a, dequantize(op, 3, 4));
  return quantize(op, y, 6, op.input(0).type);
}

LazyTensor sum(OperatorReader& op) {
  LazyTensor total = op.input(0, {DataType::float32});
  for (std::size_t i = 1; i < op.input_count(); ++i) {
    total = calculate(op, Arithmetic::add, total, op.input(i));
  }
  return total;
}

LazyTensor prelu(OperatorReader& op, const LazyTensor& x) {
  const LazyTensor& slopes = op.input(1, {DataType::float32});
  const Shape shape = broadcast_shape(x.shape, slopes.shape);
  return in_best_axes(op, Prelu{}, with_rank(x, shape.size()), with_rank(slopes, shape.size()),
                      shape);
}

LazyTensor batch_normalization(OperatorReader& op, const LazyTensor& x) {
  op.one_of("training_mode", {0});
  // Before that attribute, a node asked for training by having the statistics as outputs.
  for (std::size_t index = 1; index < op.output_count(); ++index) {
    if (!op.has_output(index)) continue;
    throw UnsupportedError(
        "it has more than one output, which means training mode; export for inference");
  }
  op.one_of("spatial", {1});
  op.allow("momentum");  // It is for training.
  const auto epsilon = op.attribute<float>("epsilon", 1e-5F);
  if (x.rank() < 2) throw InputError("its input has no channels");
  Shape shape(x.rank(), 1);
  shape[1] = x.shape[1];
  const auto for_each_channel = [&](std::size_t index) {
    return numbers_of(op.builder(), reshaped(op.input(index, {DataType::float32}), shape));
  };
  const auto gains = for_each_channel(1);
  const auto offsets = for_each_channel(2);
  const auto means = for_each_channel(3);
  const auto variances = for_each_channel(4);
  const auto factor = [&](int64_t c) { return gains[c] / std::sqrt(variances[c] + epsilon); };
  const auto term = [&](int64_t c) { return offsets[c] - means[c] * factor(c); };
  const auto constant = [&](const auto& number) {
    return constant_from(op.builder(), x.type, shape, number);
  };
  const LazyTensor scaled = calculate(op, Arithmetic::multiply, x, constant(factor));
  return calculate(op, Arithmetic::add, scaled, constant(term));
}

}  // namespace

LazyTensor calculate(OperatorReader& op, Arithmetic kind, const LazyTensor& a,
                     const LazyTensor& b) {
  if (a.type != b.type || is_byte(a.type) || a.type == DataType::boolean ||
      a.type == DataType::float64) {
    throw UnsupportedError(
        fmt::format("arithmetic on {} and {} is not supported", name_of(a.type), name_of(b.type)));
  }
  const Shape shape = broadcast_shape(a.shape, b.shape);
  element_count(shape);
  const LazyTensor x = with_rank(a, shape.size());
  const LazyTensor y = with_rank(b, shape.size());
  const bool is_constant = a.is_constant && b.is_constant;
  std::optional<LazyTensor> result;
  if (a.type == DataType::float32) {
    result = of_reals(op, kind, x, y, shape);
  } else if (is_constant) {
    result = integer_constant(op.builder(), kind, x, y, shape);
  }
  if (!result) result = in_best_axes(op, kind, x, y, shape);
  result->is_constant = is_constant;
  return *std::move(result);
}

std::vector<Row> arithmetic_rows() {
  using enum AxisUse;
  return {
      {"Add", binary<Arithmetic::add>, kept, becomes<Add, Arithmetic>(),
       "the inputs broadcast; behind a quantised layer, a constant for each filter joins its bias"},
      {"Sub", binary<Arithmetic::subtract>, kept, becomes<Arithmetic>(), "the inputs broadcast"},
      {"Mul", binary<Arithmetic::multiply>, kept, becomes<Multiply, Arithmetic>(),
       "the inputs broadcast"},
      {"Div", binary<Arithmetic::divide>, kept, becomes<Arithmetic>(),
       "float32, or constant integers"},
      {"Min", binary<Arithmetic::minimum>, kept, becomes<Arithmetic>(),
       "two inputs, which broadcast"},
      {"Max", binary<Arithmetic::maximum>, kept, becomes<Arithmetic>(),
       "two inputs, which broadcast"},
      {"Sum", sum, kept, becomes<Add, Arithmetic>(), "as Add, of any number of inputs"},
      {"PRelu", of_float<prelu>, kept, becomes<Prelu>(), "the inputs broadcast"},
      {"BatchNormalization", of_float<batch_normalization>, kept, becomes<Arithmetic>(),
       "one output, not in training mode"},
      {"com.microsoft.QLinearAdd", qlinear_binary<Arithmetic::add>, kept, becomes<Add>(), ""},
      {"com.microsoft.QLinearMul", qlinear_binary<Arithmetic::multiply>, kept,
       becomes<Multiply, Arithmetic>(), ""},
  };
}

}  // namespace vtakit::importer::onnx
