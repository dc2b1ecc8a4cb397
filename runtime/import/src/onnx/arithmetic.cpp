// The operators of two tensors, each in the cheapest form that its operands allow. `calculate`
// gives them one rank for the functions before it.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "onnx/translations.hpp"
#include "tensors/gather.hpp"

namespace vtakit::importer::onnx {
namespace {

LazyTensor with_rank(const LazyTensor& x, std::size_t rank) {
  Shape shape = x.shape;
  shape.insert(shape.begin(), rank - x.rank(), 1);
  return reshaped(x, shape);
}

/// The quotients or the remainders of constants, such as sizes. The graph cannot divide integers.
LazyTensor divided(GraphBuilder& builder, const LazyTensor& a, const LazyTensor& b,
                   double (*divide)(double, double)) {
  const Shape shape = broadcast_shape(a.shape, b.shape);
  builder.charge(40 * element_count(shape));
  const auto spread = [&](const LazyTensor& x) {
    const AnyTensor elements = broadcast(constant_elements(builder, x), shape);
    return numbers_of(builder, constant_tensor(builder, x.type, elements));
  };
  const std::vector<double> dividends = spread(a);
  const std::vector<double> divisors = spread(b);
  return constant_from(builder, a.type, shape, [&](int64_t i) {
    if (divisors[i] == 0) throw InputError("it divides by 0");
    if (std::max(std::abs(dividends[i]), std::abs(divisors[i])) > 0x1p52) {
      throw UnsupportedError("the division of integers beyond 2^52 is not supported");
    }
    return divide(dividends[i], divisors[i]);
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

/// The sum, the difference or the product of two dequantised tensors.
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
    const Operator operation =
        kind == Arithmetic::multiply
            ? Operator(Multiply{*x->quantization, *y->quantization, to})
            : Add{*x->quantization, *y->quantization, to, {}, kind == Arithmetic::subtract};
    return builder.add(operation, {value_of(builder, *x, axes), value_of(builder, *y, axes)}, label,
                       {}, to);
  };
  return lazy_tensor(a.type, permuted(shape, axes), axes, Deferred{real, quantized}, label);
}

/// `x` times a positive number, or over one. Beside a product of integers, that is only a change of
/// a scale, as in attention's QK^T / sqrt(d).
std::optional<LazyTensor> rescaled(OperatorReader& op, Arithmetic kind, const LazyTensor& x,
                                   const LazyTensor& other) {
  if (x.is_constant || !is_single_constant(other)) return std::nullopt;
  GraphBuilder& builder = op.builder();
  // A pool or a product of constants is left to the run.
  if (!builder[value_of(builder, *other.storage)].constant) return std::nullopt;
  const auto number = static_cast<float>(numbers_of(builder, other).front());
  const float factor = kind == Arithmetic::divide ? 1 / number : number;
  if (!std::isnormal(factor) || factor < 0) return std::nullopt;

  const Label label = op.label();
  const ValueId constant = builder.add_constant(Tensor<float>{{}, {number}});
  const auto real = [=](GraphBuilder& later) {
    return later.add(kind, {value_of(later, *x.storage), constant}, label);
  };
  if (const auto* product = x.as<Deferred>(); product != nullptr && product->quantized_times) {
    return x.with_storage(x.type, Deferred{real, product->quantized_times(factor)}, label);
  }
  const std::optional<LazyTensor> integers = factor_integers_of(builder, x);
  if (!integers || !std::isnormal(integers->quantization->scale * factor)) return std::nullopt;
  LazyTensor y = x.with_storage(x.type, real(builder), label);
  y.storage->nearly = Dequantized{*integers->as<ValueId>(), *integers->quantization};
  y.storage->nearly->quantization.scale *= factor;
  return y;
}

std::optional<LazyTensor> of_reals(OperatorReader& op, Arithmetic kind, const LazyTensor& a,
                                   const LazyTensor& b, const Shape& shape) {
  std::optional<LazyTensor> result;
  if (kind == Arithmetic::add) {
    result = as_bias(op.builder(), a, b);
    if (!result) result = as_bias(op.builder(), b, a);
    if (!result) result = of_quantized(op, kind, a, b, shape);
  } else if (is_single_constant(a) || is_single_constant(b)) {
    if (kind == Arithmetic::multiply || kind == Arithmetic::divide)
      result = rescaled(op, kind, a, b);
    if (kind == Arithmetic::multiply && !result) result = rescaled(op, kind, b, a);
  } else if (kind == Arithmetic::multiply || kind == Arithmetic::subtract) {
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

LazyTensor modulo(OperatorReader& op) {
  const bool has_sign_of_dividend = op.flag("fmod");
  const LazyTensor& a = op.input(0, {DataType::int64, DataType::int32});
  const LazyTensor& b = op.input(1, {a.type});
  if (!a.is_constant || !b.is_constant) throw UnsupportedError("its inputs must be constants");
  if (has_sign_of_dividend) {
    return divided(op.builder(), a, b, [](double p, double q) { return std::fmod(p, q); });
  }
  return divided(op.builder(), a, b,
                 [](double p, double q) { return std::fmod(std::fmod(p, q) + q, q); });
}

LazyTensor negative(OperatorReader& op) {
  const LazyTensor& x = op.input(0, {DataType::float32, DataType::int32, DataType::int64});
  return calculate(op, Arithmetic::multiply, x,
                   constant_from(op.builder(), x.type, {}, [](int64_t) { return -1; }));
}

LazyTensor prelu(OperatorReader& op, const LazyTensor& x) {
  return elementwise(op, Prelu{}, {x, op.input(1, {DataType::float32})}, x.type);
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

LazyTensor elementwise(OperatorReader& op, const Operator& operation,
                       std::vector<LazyTensor> operands, DataType type) {
  Shape shape;
  for (const LazyTensor& operand : operands) shape = broadcast_shape(shape, operand.shape);
  for (LazyTensor& operand : operands) operand = with_rank(operand, shape.size());
  const Axes axes = op.best_axes(operands);
  std::vector<ValueId> values;
  values.reserve(operands.size());
  for (const LazyTensor& operand : operands)
    values.push_back(value_of(op.builder(), operand, axes));
  LazyTensor result = lazy_tensor(type, permuted(shape, axes), axes,
                                  op.builder().add(operation, values, op.label()), op.label());
  result.is_constant = std::ranges::all_of(operands, &LazyTensor::is_constant);
  return result;
}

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
  } else if (is_constant && kind == Arithmetic::divide) {
    result = divided(op.builder(), x, y, [](double p, double q) { return p / q; });
  }
  if (!result) result = elementwise(op, kind, {x, y}, a.type);
  result->is_constant = is_constant;
  return *std::move(result);
}

std::vector<Row> arithmetic_rows() {
  using enum AxisUse;
  return {
      {"Add", binary<Arithmetic::add>, kept, becomes<Add, Arithmetic>(),
       "the inputs broadcast; behind a quantised layer, a constant for each filter joins its bias"},
      {"Sub", binary<Arithmetic::subtract>, kept, becomes<Add, Arithmetic>(),
       "the inputs broadcast"},
      {"Mul", binary<Arithmetic::multiply>, kept, becomes<Multiply, Arithmetic>(),
       "the inputs broadcast"},
      {"Div", binary<Arithmetic::divide>, kept, becomes<Arithmetic>(),
       "float32, or constant integers"},
      {"Min", binary<Arithmetic::minimum>, kept, becomes<Arithmetic>(),
       "two inputs, which broadcast"},
      {"Max", binary<Arithmetic::maximum>, kept, becomes<Arithmetic>(),
       "two inputs, which broadcast"},
      {"Mod", modulo, kept, becomes<>(), "constant integers"},
      {"Neg", negative, kept, becomes<Arithmetic>(), ""},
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
