// Selects among integers wherever that gives the same result as selecting among their real values.

#include <algorithm>

#include "inference.hpp"
#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

/// Bounds the depth of calls.
constexpr int64_t max_deferred_depth = 16;

int64_t depth_of(const Storage& storage) {
  if (const auto* form = std::get_if<Clamped>(&storage.form)) return depth_of(*form->base);
  const auto* form = std::get_if<Deferred>(&storage.form);
  return form != nullptr ? form->depth + 1 : 0;
}

/// An operator of `selected`, with all that it takes to add it to the graph.
struct Selection {
  Operator operation;
  std::vector<LazyTensor> inputs;
  Axes axes;
  std::optional<ValueId> indices;
  Label label;

  Shape shape(const GraphBuilder& builder) const {
    std::vector<Value> values;
    values.reserve(inputs.size() + 1);
    for (const LazyTensor& input : inputs) {
      values.push_back({"", permuted(input.shape, axes), stored_type(input.type)});
    }
    if (indices) values.push_back({"", builder[*indices].shape, builder[*indices].type});
    std::vector<const Value*> operands(values.size());
    std::ranges::transform(values, operands.begin(), [](const Value& each) { return &each; });
    return infer_result(operation, operands).shape;
  }

  /// With `to`, the inputs are quantised first.
  ValueId add(GraphBuilder& builder, const std::optional<Quantization>& to) const {
    std::vector<ValueId> values;
    values.reserve(inputs.size() + 1);
    for (const LazyTensor& input : inputs) {
      values.push_back(value_of(builder, to ? quantized(builder, input, *to, label) : input, axes));
    }
    if (indices) values.push_back(*indices);
    Operator adapted = operation;
    if (auto* pad = std::get_if<Pad>(&adapted); pad != nullptr && to) {
      pad->value = to->quantize(static_cast<float>(pad->value));
    }
    if (const auto* resize = std::get_if<Resize>(&adapted)) {
      builder.charge(std::ssize(resize->rows) + std::ssize(resize->columns));
    }
    return builder.add(std::move(adapted), std::move(values), label, {}, to);
  }

  /// The quantisation that all inputs have, if it can hold the result exactly.
  std::optional<Quantization> shared_quantization(const GraphBuilder& builder) const {
    std::optional<Quantization> shared;
    for (const LazyTensor& input : inputs) {
      const std::optional<LazyTensor> integers = integers_of(builder, input);
      if (!integers || (shared && shared != integers->quantization)) return std::nullopt;
      shared = integers->quantization;
    }
    if (const auto* pad = std::get_if<Pad>(&operation)) {
      const auto value = static_cast<float>(pad->value);
      if (shared->dequantize(shared->quantize(value)) != value) return std::nullopt;
    }
    return shared;
  }
};

Storage::Form real_form(GraphBuilder& builder, Selection selection) {
  if (const auto shared = selection.shared_quantization(builder)) {
    return Dequantized{selection.add(builder, shared), *shared};
  }
  int64_t depth = 0;
  for (const LazyTensor& input : selection.inputs) {
    depth = std::max(depth, depth_of(*input.storage));
  }
  if (depth >= max_deferred_depth) return selection.add(builder, std::nullopt);
  const auto waiting = std::make_shared<const Selection>(std::move(selection));
  return Deferred{
      [=](GraphBuilder& later) { return waiting->add(later, std::nullopt); },
      [=](GraphBuilder& later, const Quantization& to) { return waiting->add(later, to); },
      {},
      depth};
}

}  // namespace

LazyTensor selected(OperatorReader& op, const Operator& operation,
                    const std::vector<LazyTensor>& inputs, const Axes& axes,
                    std::optional<ValueId> indices) {
  const LazyTensor& first = inputs.front();
  Selection selection{operation, inputs, axes, indices, op.label()};
  const Shape shape = selection.shape(op.builder());
  LazyTensor result =
      lazy_tensor(first.type, shape, axes,
                  first.type == DataType::float32 ? real_form(op.builder(), std::move(selection))
                                                  : selection.add(op.builder(), std::nullopt),
                  op.label());
  if (first.storage->nearly && std::holds_alternative<StridedSlice>(operation)) {
    const ValueId whole = value_of(op.builder(), *factor_integers_of(op.builder(), first), axes);
    result.storage->nearly = {op.builder().add(operation, {whole}, op.label()),
                              first.storage->nearly->quantization};
  }
  const auto agrees = [&](const LazyTensor& input) {
    return input.quantization == first.quantization;
  };
  if (std::ranges::all_of(inputs, agrees)) result.quantization = first.quantization;
  return result;
}

}  // namespace vtakit::importer::onnx
