// Moves integers wherever that gives the same result as moving their real values.

#include <algorithm>

#include "inference.hpp"
#include "onnx/translations.hpp"

namespace vtakit::onnx {
namespace {

/// Bounds the depth of calls.
constexpr int64_t max_deferred_depth = 16;

int64_t depth_of(const Source& source) {
  if (const auto* form = std::get_if<Curved>(&source.form)) return depth_of(*form->base);
  const auto* form = std::get_if<Deferred>(&source.form);
  return form != nullptr ? form->depth + 1 : 0;
}

Shape result_shape(const Operator& operation, const std::vector<Flow>& inputs, const Axes& axes) {
  std::vector<Value> values;
  std::vector<const Value*> pointers;
  values.reserve(inputs.size());
  for (const Flow& input : inputs) {
    values.push_back({.shape = permuted(input.shape, axes), .type = stored_type(input.type)});
    pointers.push_back(&values.back());
  }
  return infer_result(operation, pointers).shape;
}

/// An operator of `moved`, with all that it takes to add it to the graph.
struct Movement {
  Operator operation;
  std::vector<Flow> inputs;
  Axes axes;
  Label label;

  /// With `to`, the inputs are quantised first.
  ValueId add(Draft& draft, const std::optional<Quantization>& to) const {
    std::vector<ValueId> values;
    values.reserve(inputs.size());
    for (const Flow& input : inputs) {
      values.push_back(value_of(draft, to ? quantized(draft, input, *to, label) : input, axes));
    }
    Operator adapted = operation;
    if (auto* pad = std::get_if<Pad>(&adapted); pad != nullptr && to) {
      pad->value = to->quantize(static_cast<float>(pad->value));
    }
    if (const auto* resize = std::get_if<Resize>(&adapted)) {
      draft.spend(std::ssize(resize->rows) + std::ssize(resize->columns));
    }
    return draft.add(std::move(adapted), std::move(values), label, {}, to);
  }

  /// The quantisation that all inputs have, if it can hold the result exactly.
  std::optional<Quantization> shared_quantization(const Draft& draft) const {
    std::optional<Quantization> shared;
    for (const Flow& input : inputs) {
      const std::optional<Flow> integers = integers_of(draft, input);
      if (!integers || (shared && shared != integers->meaning)) return std::nullopt;
      shared = integers->meaning;
    }
    if (const auto* pad = std::get_if<Pad>(&operation)) {
      const auto value = static_cast<float>(pad->value);
      if (shared->dequantize(shared->quantize(value)) != value) return std::nullopt;
    }
    return shared;
  }
};

Source::Form real_form(Draft& draft, Movement movement) {
  if (const auto shared = movement.shared_quantization(draft)) {
    return Dequantized{movement.add(draft, shared), *shared};
  }
  int64_t depth = 0;
  for (const Flow& input : movement.inputs) depth = std::max(depth, depth_of(*input.source));
  if (depth >= max_deferred_depth) return movement.add(draft, std::nullopt);
  const auto waiting = std::make_shared<const Movement>(std::move(movement));
  return Deferred{[=](Draft& later) { return waiting->add(later, std::nullopt); },
                  [=](Draft& later, const Quantization& to) { return waiting->add(later, to); },
                  {},
                  {},
                  depth};
}

}  // namespace

Flow moved(Call& call, const Operator& operation, const std::vector<Flow>& inputs,
           const Axes& axes) {
  const Flow& first = inputs.front();
  const Shape shape = result_shape(operation, inputs, axes);
  Movement movement{operation, inputs, axes, call.label()};
  Flow result =
      flow_of(first.type, shape, axes,
              first.type == DataType::float32 ? real_form(call.draft(), std::move(movement))
                                              : movement.add(call.draft(), std::nullopt),
              call.label());
  const auto agrees = [&](const Flow& input) { return input.meaning == first.meaning; };
  if (std::ranges::all_of(inputs, agrees)) result.meaning = first.meaning;
  return result;
}

}  // namespace vtakit::onnx
