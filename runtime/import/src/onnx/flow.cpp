#include "onnx/flow.hpp"

#include <algorithm>

#include "inference.hpp"

namespace vtakit::onnx {
namespace {

/// Bounds the work for one element, and the depth of calls.
constexpr int64_t max_curve_length = 16;

const Curve straight{[](float real) { return real; }, true, 0};

Curved as_curved(const Flow& flow) {
  const auto* form = flow.as<Curved>();
  return form != nullptr ? *form : Curved{flow.source, straight};
}

const Dequantized* as_int8(const Draft& draft, const Source& source) {
  const auto* form = std::get_if<Dequantized>(&source.form);
  return form != nullptr && draft[form->stored].type == ElementType::int8 ? form : nullptr;
}

ValueId add_reals(Draft& draft, const DequantizedByChannel& form) {
  draft.spend(4 * element_count(draft[form.stored].shape));
  auto reals = Tensor<float>::zeros(draft[form.stored].shape);
  const auto dequantize = [&](const auto& stored) {
    for (std::size_t i = 0; i < reals.values.size(); ++i) {
      const Quantization& channel = form.channels[i / form.stride % form.channels.size()];
      reals.values[i] = channel.dequantize(static_cast<int32_t>(stored.values[i]));
    }
  };
  std::visit(dequantize, *draft[form.stored].constant);
  return draft.add_constant(std::move(reals));
}

ValueId add_lookup(Draft& draft, const Dequantized& input, const Curve& curve,
                   const Quantization& to, Label label) {
  if (curve.length == 0 && input.quantization == to) return input.stored;
  draft.spend(sizeof(Lookup::table));
  const Lookup lookup = Lookup::of_real(curve.function, input.quantization, to);
  if (lookup.table == Lookup::of_stored(std::identity()).table) return input.stored;
  return draft.add(lookup, {input.stored}, label, {}, to);
}

Operator operator_of(const Curve& curve) {
  if (!curve.only_clamps) return Map{curve.function};
  return Clip{curve.function(Clip{}.min), curve.function(Clip{}.max)};
}

ValueId quantized_value(Draft& draft, Source& source, const Quantization& to, Label label);

std::optional<ValueId> without_floats(Draft& draft, const Source& source, const Quantization& to,
                                      Label label) {
  if (const auto* input = as_int8(draft, source)) {
    return add_lookup(draft, *input, straight, to, label);
  }
  if (const auto* form = std::get_if<Curved>(&source.form)) {
    if (const auto* input = as_int8(draft, *form->base)) {
      return add_lookup(draft, *input, form->curve, to, source.label);
    }
    if (!form->curve.only_clamps) return std::nullopt;
    const Dequantized unclamped{quantized_value(draft, *form->base, to, label), to};
    return add_lookup(draft, unclamped, form->curve, to, source.label);
  }
  const auto* form = std::get_if<Deferred>(&source.form);
  return form != nullptr ? form->quantized(draft, to) : std::nullopt;
}

ValueId quantized_value(Draft& draft, Source& source, const Quantization& to, Label label) {
  const std::pair key{to.scale, to.zero_point};
  if (!source.quantized_values.contains(key)) {
    const std::optional<ValueId> direct = without_floats(draft, source, to, label);
    source.quantized_values[key] =
        direct ? *direct : draft.add(Quantize{to}, {value_of(draft, source)}, label);
  }
  return source.quantized_values[key];
}

/// The same tensor with its elements in ONNX's order.
Flow made_plain(Draft& draft, Flow flow) {
  Source::Form form;
  if (const auto* input = flow.as<Dequantized>()) {
    form = Dequantized{draft.arrange(input->stored, flow.order, flow.shape), input->quantization};
  } else {
    form = draft.arrange(value_of(draft, *flow.source), flow.order, flow.shape);
  }
  flow.source = std::make_shared<Source>(Source{std::move(form), flow.shape, flow.source->label});
  flow.order = {};
  return flow;
}

}  // namespace

Flow Flow::with(DataType new_type, Source::Form form, Label label) const {
  return {new_type, shape, order,
          std::make_shared<Source>(Source{std::move(form), source->shape, label}), is_constant};
}

Flow flow_of(DataType type, const Shape& stored, const Axes& axes, Source::Form form, Label label) {
  element_count(stored);
  const Axes back = inverse(axes);
  return {type, permuted(stored, back), *Order().transposed(stored, back),
          std::make_shared<Source>(Source{std::move(form), stored, label})};
}

Flow constant_flow(Draft& draft, DataType type, AnyTensor tensor) {
  Flow flow{.type = type, .shape = shape_of(tensor), .is_constant = true};
  if (!storage_of(tensor).empty()) {
    flow.source =
        std::make_shared<Source>(Source{draft.add_constant(std::move(tensor)), flow.shape});
  }
  return flow;
}

Flow reshaped(Flow flow, Shape shape) {
  check_same_size(flow.shape, shape);
  flow.shape = std::move(shape);
  return flow;
}

Flow transposed(Draft& draft, Flow flow, const Axes& axes) {
  Shape shape = Indexing::dense(flow.shape).transposed(axes).shape;
  if (!flow.order.transposed(flow.shape, axes)) flow = made_plain(draft, std::move(flow));
  flow.order = *flow.order.transposed(flow.shape, axes);
  flow.shape = std::move(shape);
  return flow;
}

Flow curved(Draft& draft, const Flow& flow, const Curve& curve, Label label) {
  Curved form = as_curved(flow);
  if (form.curve.length >= max_curve_length) {
    form = as_curved(flow.with(flow.type, value_of(draft, *flow.source), label));
  }
  if (form.curve.length == 0) return flow.with(flow.type, Curved{form.base, curve}, label);
  form.curve = {[first = form.curve.function, then = curve.function](float real) {
                  return then(first(real));
                },
                form.curve.only_clamps && curve.only_clamps, form.curve.length + curve.length};
  return flow.with(flow.type, std::move(form), label);
}

std::optional<Flow> joined_curves(const Flow& a, const Flow& b,
                                  const std::function<float(float, float)>& kind, Label label) {
  const Curved left = as_curved(a);
  const Curved right = as_curved(b);
  const int64_t length = left.curve.length + right.curve.length + 1;
  if (left.base != right.base || a.shape != b.shape || a.order != b.order ||
      length > max_curve_length) {
    return std::nullopt;
  }
  const auto function = [kind, f = left.curve.function, g = right.curve.function](float real) {
    return kind(f(real), g(real));
  };
  return a.with(a.type, Curved{left.base, {function, false, length}}, label);
}

Flow quantized(Draft& draft, const Flow& flow, const Quantization& to, Label label) {
  validate(to);
  Flow result = flow.with(DataType::int8, quantized_value(draft, *flow.source, to, label), label);
  result.meaning = to;
  return result;
}

std::optional<Flow> integers_of(const Draft& draft, const Flow& flow) {
  const Dequantized* form = as_int8(draft, *flow.source);
  if (form == nullptr) return std::nullopt;
  Flow result = flow.with(DataType::int8, form->stored, flow.source->label);
  result.meaning = form->quantization;
  return result;
}

Axes natural_axes(const Flow& flow) {
  // Axes of size 1 could go anywhere: first try to leave them where the value has them.
  for (const Axes& axes : {same_axes(flow.rank()), channels_last(flow.rank())}) {
    if (permuted(flow.shape, axes) == flow.source->shape &&
        flow.order.transposed(flow.shape, axes) == Order()) {
      return axes;
    }
  }
  Axes axes = same_axes(flow.rank());
  if (const auto digits = flow.order.by_axis(flow.shape)) {
    std::ranges::sort(axes, std::greater(), [&](int64_t axis) {
      return (*digits)[axis].empty() ? INT64_MAX - axis : (*digits)[axis].back().stride;
    });
  }
  return axes;
}

ValueId value_of(Draft& draft, Source& source) {
  const Overloaded add{
      [](ValueId id) { return id; },
      [&](const Dequantized& form) {
        return draft.add(Dequantize{form.quantization}, {form.stored}, source.label);
      },
      [&](const DequantizedByChannel& form) { return add_reals(draft, form); },
      [&](const Curved& form) {
        return draft.add(operator_of(form.curve), {value_of(draft, *form.base)}, source.label);
      },
      [&](const Deferred& form) { return form.real(draft); },
  };
  if (!source.value) source.value = std::visit(add, source.form);
  return *source.value;
}

ValueId value_of(Draft& draft, const Flow& flow, const Axes& axes) {
  const Flow turned = transposed(draft, flow, axes);
  return draft.arrange(value_of(draft, *turned.source), turned.order, turned.shape);
}

void compute_once(const Flow& flow) {
  auto* form = flow.source ? std::get_if<Deferred>(&flow.source->form) : nullptr;
  if (form != nullptr && form->with_gain) form->with_bias = form->with_gain = nullptr;
}

std::optional<ValueId> value_so_far(const Flow& flow) {
  if (!flow.source) return std::nullopt;
  if (const auto* id = flow.as<ValueId>()) return *id;
  if (const auto* form = flow.as<Dequantized>()) return form->stored;
  return flow.source->value;
}

AnyTensor tensor_of(Draft& draft, const Flow& flow) {
  return draft.read(value_of(draft, *flow.source), flow.order, flow.shape);
}

}  // namespace vtakit::onnx
