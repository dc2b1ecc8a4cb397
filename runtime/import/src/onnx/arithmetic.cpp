// The operators of two tensors, each in the cheapest form that its operands allow.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "host_operators.hpp"
#include "onnx/translations.hpp"

namespace vtakit::onnx {
namespace {

template <class T>
T apply(Arithmetic kind, T a, T b) {
  switch (kind) {
    case Arithmetic::add: return a + b;
    case Arithmetic::subtract: return a - b;
    case Arithmetic::multiply: return a * b;
    case Arithmetic::divide: return a / b;
    case Arithmetic::minimum: return minimum_of(a, b);
    default: return maximum_of(a, b);
  }
}

Flow with_rank(const Flow& x, std::size_t rank) {
  Shape shape = x.shape;
  shape.insert(shape.begin(), rank - x.rank(), 1);
  return reshaped(x, shape);
}

/// The arithmetic of shapes, which must not wrap, and may divide.
Flow integer_constant(Draft& draft, Arithmetic kind, const Flow& a, const Flow& b,
                      const Shape& shape) {
  draft.spend(12 * element_count(shape));
  const auto left = std::get<Tensor<int32_t>>(broadcast(tensor_of(draft, a), shape));
  const auto right = std::get<Tensor<int32_t>>(broadcast(tensor_of(draft, b), shape));
  return constant_from(draft, a.type, shape, [&](int64_t i) {
    const double x = left.values[i];
    const double y = right.values[i];
    const double result = apply(kind, x, y);
    if (!std::isfinite(result)) throw InputError("it divides by 0");
    if (std::max({std::abs(x), std::abs(y), std::abs(result)}) >= INT32_MAX) {
      throw InputError("arithmetic on constants beyond int32 is not supported");
    }
    return result;
  });
}

/// `kind` of the two as one layer, if `other` is a constant for each of its filters and the layer
/// can take it in.
std::optional<Flow> folded_into(Draft& draft, Arithmetic kind, const Flow& layer,
                                const Flow& other) {
  const auto* form = layer.as<Deferred>();
  if (form == nullptr || !other.is_constant) return std::nullopt;
  const auto& fold = kind == Arithmetic::add ? form->with_bias : form->with_gain;
  if (!fold) return std::nullopt;
  const int64_t filters = layer.source->shape.back();
  const auto digits = layer.order.by_axis(layer.shape);
  for (std::size_t axis = 0; axis < other.rank(); ++axis) {
    if (other.shape[axis] == 1) continue;
    if (!digits || (*digits)[axis] != Order::Digits{{filters, 1}}) return std::nullopt;
  }
  draft.spend(16 * filters);
  std::vector<double> numbers = numbers_of(draft, other);
  numbers.resize(filters, double{numbers.front()});
  return layer.with(layer.type, fold(numbers), layer.source->label);
}

/// As a function of one tensor, if the other is a single constant or a function of the same.
std::optional<Flow> as_curve(Call& call, Arithmetic kind, const Flow& a, const Flow& b) {
  const auto single = [&](const Flow& x) -> std::optional<float> {
    if (!x.is_constant || element_count(x.shape) > 1) return std::nullopt;
    return static_cast<float>(numbers_of(call.draft(), x).front());
  };
  if (const auto y = single(b)) {
    return curved(call.draft(), a, {[=](float x) { return apply(kind, x, *y); }}, call.label());
  }
  if (const auto x = single(a)) {
    return curved(call.draft(), b, {[=](float y) { return apply(kind, *x, y); }}, call.label());
  }
  return joined_curves(a, b, [kind](float x, float y) { return apply(kind, x, y); }, call.label());
}

/// These two take operands of one rank.
Flow on_host(Call& call, Arithmetic kind, const Flow& a, const Flow& b, const Shape& shape) {
  Draft& draft = call.draft();
  const Axes axes = call.best_axes(std::array{a, b});
  const ValueId result =
      draft.add(kind, {value_of(draft, a, axes), value_of(draft, b, axes)}, call.label());
  return flow_of(a.type, permuted(shape, axes), axes, result, call.label());
}

std::optional<Flow> of_quantized(Call& call, Arithmetic kind, const Flow& a, const Flow& b,
                                 const Shape& shape) {
  const std::optional<Flow> x = integers_of(call.draft(), a);
  const std::optional<Flow> y = integers_of(call.draft(), b);
  if (!x || !y || (a.is_constant && b.is_constant)) return std::nullopt;
  const Label label = call.label();
  const Axes axes = call.best_axes(std::array{a, b});
  const auto real = [=](Draft& draft) {
    return draft.add(kind, {value_of(draft, a, axes), value_of(draft, b, axes)}, label);
  };
  const auto quantized = [=](Draft& draft, const Quantization& to) {
    const Operator operation = kind == Arithmetic::add
                                   ? Operator(Add{*x->meaning, *y->meaning, to})
                                   : Operator(Multiply{*x->meaning, *y->meaning, to});
    return draft.add(operation, {value_of(draft, *x, axes), value_of(draft, *y, axes)}, label, {},
                     to);
  };
  return flow_of(a.type, permuted(shape, axes), axes, Deferred{real, quantized}, label);
}

std::optional<Flow> of_reals(Call& call, Arithmetic kind, const Flow& a, const Flow& b,
                             const Shape& shape) {
  std::optional<Flow> result;
  if (kind == Arithmetic::add || kind == Arithmetic::multiply) {
    if (a.shape == shape) result = folded_into(call.draft(), kind, a, b);
    if (!result && b.shape == shape) result = folded_into(call.draft(), kind, b, a);
  }
  if (!result && kind == Arithmetic::add) result = of_quantized(call, kind, a, b, shape);
  if (!result) result = as_curve(call, kind, a, b);
  if (!result && kind == Arithmetic::multiply) result = of_quantized(call, kind, a, b, shape);
  return result;
}

}  // namespace

Flow calculate(Call& call, Arithmetic kind, const Flow& a, const Flow& b) {
  if (a.type != b.type || is_byte(a.type) || a.type == DataType::boolean ||
      a.type == DataType::float64) {
    throw InputError(
        fmt::format("arithmetic on {} and {} is not supported", name_of(a.type), name_of(b.type)));
  }
  const Shape shape = broadcast_shape(a.shape, b.shape);
  element_count(shape);
  const Flow x = with_rank(a, shape.size());
  const Flow y = with_rank(b, shape.size());
  if (a.type == DataType::float32) {
    if (std::optional<Flow> result = of_reals(call, kind, x, y, shape)) return *std::move(result);
  } else if (a.is_constant && b.is_constant) {
    return integer_constant(call.draft(), kind, x, y, shape);
  }
  return on_host(call, kind, x, y, shape);
}

Flow sum(Call& call) {
  Flow total = call.input(0, {DataType::float32});
  for (std::size_t i = 1; i < call.input_count(); ++i) {
    total = calculate(call, Arithmetic::add, total, call.input(i));
  }
  return total;
}

Flow batch_normalization(Call& call, const Flow& x) {
  call.one_of("training_mode", {0});
  // Before that attribute, a node asked for training by having the statistics as outputs.
  for (std::size_t index = 1; index < call.output_count(); ++index) {
    if (!call.has_output(index)) continue;
    throw InputError(
        "it has more than one output, which means training mode; export for inference");
  }
  call.one_of("spatial", {1});
  call.allow("momentum");  // It is for training.
  const auto epsilon = call.attribute<float>("epsilon", 1e-5F);
  if (x.rank() < 2) throw InputError("its input has no channels");
  Shape shape(x.rank(), 1);
  shape[1] = x.shape[1];
  const auto for_each_channel = [&](std::size_t index) {
    return numbers_of(call.draft(), reshaped(call.input(index, {DataType::float32}), shape));
  };
  const auto gains = for_each_channel(1);
  const auto offsets = for_each_channel(2);
  const auto means = for_each_channel(3);
  const auto variances = for_each_channel(4);
  const auto factor = [&](int64_t c) { return gains[c] / std::sqrt(variances[c] + epsilon); };
  const auto term = [&](int64_t c) { return offsets[c] - means[c] * factor(c); };
  const auto constant = [&](const auto& number) {
    return constant_from(call.draft(), x.type, shape, number);
  };
  const Flow scaled = calculate(call, Arithmetic::multiply, x, constant(factor));
  return calculate(call, Arithmetic::add, scaled, constant(term));
}

}  // namespace vtakit::onnx
