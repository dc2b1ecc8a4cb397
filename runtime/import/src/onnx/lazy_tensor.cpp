#include "onnx/lazy_tensor.hpp"

#include <algorithm>

#include "inference.hpp"

namespace vtakit::importer::onnx {
namespace {

const Dequantized* as_int8(const GraphBuilder& builder, const Storage& storage) {
  const auto* form = std::get_if<Dequantized>(&storage.form);
  return form != nullptr && builder[form->stored].type == ElementType::int8 ? form : nullptr;
}

ValueId add_reals(GraphBuilder& builder, const DequantizedByChannel& form) {
  builder.charge(4 * element_count(builder[form.stored].shape));
  auto reals = Tensor<float>::zeros(builder[form.stored].shape);
  const auto dequantize = [&](const auto& stored) {
    for (std::size_t i = 0; i < reals.values.size(); ++i) {
      const Quantization& channel = form.channels[i / form.stride % form.channels.size()];
      reals.values[i] = channel.dequantize(static_cast<int32_t>(stored.values[i]));
    }
  };
  std::visit(dequantize, *builder[form.stored].constant);
  return builder.add_constant(std::move(reals));
}

/// From one quantisation to another, and between `bounds`.
ValueId requantized(GraphBuilder& builder, const Dequantized& input, const Clip& bounds,
                    const Quantization& to, Label label) {
  if (bounds == Clip{} && input.quantization == to) return input.stored;
  builder.charge(sizeof(Lookup::table));
  const auto clamp = [&](float real) { return std::clamp(real, bounds.min, bounds.max); };
  const Lookup lookup = Lookup::of_real(clamp, input.quantization, to);
  if (lookup.table == Lookup::of_stored(std::identity()).table) return input.stored;
  return builder.add(lookup, {input.stored}, label, {}, to);
}

ValueId quantized_value(GraphBuilder& builder, Storage& storage, const Quantization& to,
                        Label label);

std::optional<ValueId> without_floats(GraphBuilder& builder, const Storage& storage,
                                      const Quantization& to, Label label) {
  if (const auto* input = as_int8(builder, storage)) {
    return requantized(builder, *input, {}, to, label);
  }
  if (const auto* form = std::get_if<Clamped>(&storage.form)) {
    const Dequantized* input = as_int8(builder, *form->base);
    const Dequantized unclamped =
        input != nullptr ? *input
                         : Dequantized{quantized_value(builder, *form->base, to, label), to};
    return requantized(builder, unclamped, form->bounds, to, storage.label);
  }
  const auto* form = std::get_if<Deferred>(&storage.form);
  return form != nullptr ? form->add_quantized(builder, to) : std::nullopt;
}

ValueId quantized_value(GraphBuilder& builder, Storage& storage, const Quantization& to,
                        Label label) {
  const std::pair key{to.scale, to.zero_point};
  if (!storage.quantized_values.contains(key)) {
    const std::optional<ValueId> direct = without_floats(builder, storage, to, label);
    storage.quantized_values[key] =
        direct ? *direct : builder.add(Quantize{to}, {value_of(builder, storage)}, label);
  }
  return storage.quantized_values[key];
}

/// The same tensor with its elements in ONNX's order.
LazyTensor made_contiguous(GraphBuilder& builder, LazyTensor tensor) {
  Storage::Form form;
  if (const auto* input = tensor.as<Dequantized>()) {
    form = Dequantized{builder.arrange(input->stored, tensor.layout, tensor.shape),
                       input->quantization};
  } else {
    form = builder.arrange(value_of(builder, *tensor.storage), tensor.layout, tensor.shape);
  }
  std::optional<Dequantized> nearly = tensor.storage->nearly;
  if (nearly) nearly->stored = builder.arrange(nearly->stored, tensor.layout, tensor.shape);
  tensor.storage =
      std::make_shared<Storage>(Storage{std::move(form), tensor.shape, tensor.storage->label});
  tensor.storage->nearly = nearly;
  tensor.layout = {};
  return tensor;
}

}  // namespace

LazyTensor LazyTensor::with_storage(DataType new_type, Storage::Form form, Label label) const {
  return {new_type, shape, layout,
          std::make_shared<Storage>(Storage{std::move(form), storage->shape, label}), is_constant};
}

LazyTensor lazy_tensor(DataType type, const Shape& stored, const Axes& axes, Storage::Form form,
                       Label label) {
  element_count(stored);
  const Axes back = inverse(axes);
  return {type, permuted(stored, back), *Layout().transposed(stored, back),
          std::make_shared<Storage>(Storage{std::move(form), stored, label})};
}

LazyTensor constant_tensor(GraphBuilder& builder, DataType type, AnyTensor elements) {
  LazyTensor tensor{.type = type, .shape = shape_of(elements), .is_constant = true};
  if (!storage_of(elements).empty()) {
    tensor.storage =
        std::make_shared<Storage>(Storage{builder.add_constant(std::move(elements)), tensor.shape});
  }
  return tensor;
}

LazyTensor reshaped(LazyTensor tensor, Shape shape) {
  check_same_size(tensor.shape, shape);
  tensor.shape = std::move(shape);
  return tensor;
}

LazyTensor transposed(GraphBuilder& builder, LazyTensor tensor, const Axes& axes) {
  Shape shape = Indexing::dense(tensor.shape).transposed(axes).shape;
  if (!tensor.layout.transposed(tensor.shape, axes))
    tensor = made_contiguous(builder, std::move(tensor));
  tensor.layout = *tensor.layout.transposed(tensor.shape, axes);
  tensor.shape = std::move(shape);
  return tensor;
}

LazyTensor mapped(GraphBuilder& builder, const LazyTensor& tensor,
                  std::function<float(float)> function, Label label) {
  const ValueId input = value_of(builder, *tensor.storage);
  const ValueId result = builder.add(Map{std::move(function)}, {input}, label);
  return tensor.with_storage(tensor.type, result, label);
}

LazyTensor clamped(const LazyTensor& tensor, const Clip& bounds, Label label) {
  const auto* inner = tensor.as<Clamped>();
  Clamped form = inner != nullptr ? *inner : Clamped{tensor.storage};
  form.bounds = {std::clamp(form.bounds.min, bounds.min, bounds.max),
                 std::clamp(form.bounds.max, bounds.min, bounds.max)};
  return tensor.with_storage(tensor.type, std::move(form), label);
}

LazyTensor quantized(GraphBuilder& builder, const LazyTensor& tensor, const Quantization& to,
                     Label label) {
  validate(to);
  LazyTensor result = tensor.with_storage(
      DataType::int8, quantized_value(builder, *tensor.storage, to, label), label);
  result.quantization = to;
  return result;
}

std::optional<LazyTensor> integers_of(const GraphBuilder& builder, const LazyTensor& tensor) {
  const Dequantized* form = as_int8(builder, *tensor.storage);
  if (form == nullptr) return std::nullopt;
  LazyTensor result = tensor.with_storage(DataType::int8, form->stored, tensor.storage->label);
  result.quantization = form->quantization;
  return result;
}

std::optional<LazyTensor> factor_integers_of(const GraphBuilder& builder,
                                             const LazyTensor& tensor) {
  const std::optional<Dequantized>& nearly = tensor.storage->nearly;
  return integers_of(
      builder, nearly ? tensor.with_storage(tensor.type, *nearly, tensor.storage->label) : tensor);
}

Axes stored_axes(const LazyTensor& tensor) {
  // Axes of size 1 could go anywhere: first try to leave them where the value has them.
  for (const Axes& axes : {same_axes(tensor.rank()), channels_last(tensor.rank())}) {
    if (permuted(tensor.shape, axes) == tensor.storage->shape &&
        tensor.layout.transposed(tensor.shape, axes) == Layout()) {
      return axes;
    }
  }
  Axes axes = same_axes(tensor.rank());
  if (const auto digits = tensor.layout.by_axis(tensor.shape)) {
    std::ranges::sort(axes, std::greater(), [&](int64_t axis) {
      return (*digits)[axis].empty() ? INT64_MAX - axis : (*digits)[axis].back().stride;
    });
  }
  return axes;
}

ValueId value_of(GraphBuilder& builder, Storage& storage) {
  const Overloaded add{
      [](ValueId id) { return id; },
      [&](const Dequantized& form) {
        return builder.add(Dequantize{form.quantization}, {form.stored}, storage.label);
      },
      [&](const DequantizedByChannel& form) { return add_reals(builder, form); },
      [&](const Clamped& form) {
        return builder.add(form.bounds, {value_of(builder, *form.base)}, storage.label);
      },
      [&](const Deferred& form) { return form.add_real(builder); },
  };
  if (!storage.value) storage.value = std::visit(add, storage.form);
  return *storage.value;
}

ValueId value_of(GraphBuilder& builder, const LazyTensor& tensor, const Axes& axes) {
  const LazyTensor turned = transposed(builder, tensor, axes);
  return builder.arrange(value_of(builder, *turned.storage), turned.layout, turned.shape);
}

std::optional<ValueId> value_so_far(const LazyTensor& tensor) {
  if (!tensor.storage) return std::nullopt;
  if (const auto* id = tensor.as<ValueId>()) return *id;
  if (const auto* form = tensor.as<Dequantized>()) return form->stored;
  return tensor.storage->value;
}

AnyTensor constant_elements(GraphBuilder& builder, const LazyTensor& tensor) {
  return builder.read(value_of(builder, *tensor.storage), tensor.layout, tensor.shape);
}

}  // namespace vtakit::importer::onnx
