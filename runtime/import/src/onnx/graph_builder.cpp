#include "onnx/graph_builder.hpp"

#include <algorithm>

#include "inference.hpp"
#include "passes/passes.hpp"

namespace vtakit::importer::onnx {
namespace {

constexpr int64_t work_per_file_byte = 16;

int64_t stored_bytes(const Shape& shape, ElementType type) {
  return element_count(shape) * size_of(type);
}

Lookup shift_by(int32_t offset, ElementType input, ElementType result) {
  return Lookup::of_stored([offset](int32_t value) { return value + offset; }, input, result);
}

}  // namespace

void GraphBuilder::extend_budget(int64_t file_bytes) {
  budget_ = std::min(budget_ + work_per_file_byte * std::min(file_bytes, max_graph_bytes),
                     2 * max_graph_bytes);
}

void GraphBuilder::charge(int64_t bytes) {
  if (bytes > budget_ - charged_) {
    throw UnsupportedError(
        "the model's constants grow beyond the limit of 16 MiB and 16 times its size");
  }
  charged_ += bytes;
}

ValueId GraphBuilder::add_input(const std::string& name, const Shape& shape, DataType type) {
  if (type == DataType::boolean) {
    const ValueId id = *ports_.insert(graph_.add_input(name, shape, ElementType::uint8)).first;
    const auto truth = [](int32_t value) { return value != 0 ? 1 : 0; };
    return add(Lookup::of_stored(truth, ElementType::uint8), {id}, {"Cast", name});
  }
  const bool is_unsigned = type == DataType::uint8;
  const ValueId id =
      graph_.add_input(name, shape, is_unsigned ? ElementType::uint8 : stored_type(type));
  ports_.insert(id);
  const ValueId stored =
      is_unsigned ? add(shift_by(-128, ElementType::uint8, ElementType::int8), {id}, {"Cast", name})
                  : id;
  origins_[stored] = id;
  return stored;
}

ValueId GraphBuilder::add_constant(AnyTensor tensor) {
  return graph_.add_constant("constant", std::move(tensor));
}

int32_t GraphBuilder::add_double(double number) {
  charge(sizeof number);
  doubles_.push_back(number);
  return static_cast<int32_t>(doubles_.size() - 1);
}

ValueId GraphBuilder::add(Operator operation, std::vector<ValueId> inputs, Label label,
                          std::optional<Shape> shape, std::optional<Quantization> quantization) {
  charge(std::ssize(label.name) + 8 * std::ssize(inputs));
  // The translation has chosen the inputs, not the file.
  blaming_vtakit([&] { check_input_count(operation, inputs.size()); });
  if (const auto folded = fold(operation, inputs, shape)) return *folded;
  const ValueId id =
      graph_.add(std::move(operation), std::move(inputs),
                 {std::string(label.name), std::string(label.op), std::move(shape), quantization});
  note_origin(graph_.nodes().back());
  return id;
}

std::optional<ValueId> GraphBuilder::fold(const Operator& operation,
                                          const std::vector<ValueId>& inputs,
                                          const std::optional<Shape>& shape) {
  std::vector<const AnyTensor*> tensors;
  for (const ValueId id : inputs) {
    if (!graph_[id].constant) return std::nullopt;
    tensors.push_back(&*graph_[id].constant);
  }
  const Inferred result = infer_result(operation, graph_, inputs);
  // The work of these is out of proportion to their bytes.
  if (result.macs > 0 || result.slides_window) return std::nullopt;
  charge(std::max(stored_bytes(result.shape, result.type), std::ssize(storage_of(*tensors[0]))));
  AnyTensor tensor = evaluate_(operation, tensors);
  shape_of(tensor) = shape.value_or(result.shape);
  return add_constant(std::move(tensor));
}

void GraphBuilder::note_origin(const Node& node) {
  const auto origin = origins_.find(node.inputs.front());
  if (origin != origins_.end() && infer_result(node.operation, graph_, node.inputs).selects) {
    origins_[node.output] = origin->second;
  }
}

void GraphBuilder::add_output(ValueId id, const std::string& name, DataType type,
                              std::optional<Quantization> quantization) {
  if (is_byte(type) && graph_[id].type == ElementType::int32) {
    // The zero point of DynamicQuantizeLinear, which is held wide.
    id = add(Cast{ElementType::int8}, {id}, {"Cast", name});
  }
  charge(std::ssize(name));
  if (type == DataType::uint8 || type == DataType::boolean) {
    if (quantization) quantization->zero_point += 128;
    id = graph_.add(shift_by(-stored_zero(type), ElementType::int8, ElementType::uint8), {id},
                    {name, "Cast", {}, quantization});
  } else if (ports_.contains(id) || (quantization && quantization != graph_[id].quantization)) {
    id = graph_.add(Reshape{graph_[id].shape}, {id}, {name, "Identity", {}, quantization});
    note_origin(graph_.nodes().back());
  }
  ports_.insert(id);
  graph_.add_output(id, name);
}

ValueId GraphBuilder::arrange(ValueId id, const Layout& layout, const Shape& shape) {
  if (layout.is_contiguous() && graph_[id].shape == shape) return id;
  const std::tuple key{id, layout, shape};
  if (const auto known = arranged_.find(key); known != arranged_.end()) return known->second;
  if (graph_[id].constant) return arranged_[key] = add_constant(read(id, layout, shape));

  const std::string name = graph_[id].name;
  const ValueId result = blaming_vtakit([&] {
    if (layout.is_contiguous()) return add(Reshape{shape}, {id}, {"Reshape", name});
    if (!layout.transposition(graph_[id].shape)) id = arrange(id, {}, layout.value_shape());
    const Transpose transpose{layout.transposition(graph_[id].shape).value()};
    return add(transpose, {id}, {"Transpose", name}, shape);
  });
  return arranged_[key] = result;
}

AnyTensor GraphBuilder::read(ValueId id, const Layout& layout, const Shape& shape) {
  const Value& value = graph_[id];
  if (!value.constant) throw UnsupportedError("it must be a constant");
  charge(stored_bytes(value.shape, value.type));
  AnyTensor result = *value.constant;
  shape_of(result) = shape;
  if (!layout.is_contiguous()) {
    const Indexing from = layout.indexing();
    copy_elements(storage_of(*value.constant).data(), from, storage_of(result).data(),
                  Indexing::dense(from.shape), size_of(value.type));
  }
  return result;
}

void GraphBuilder::note_quantization(ValueId id, const Quantization& quantization) {
  const auto origin = origins_.find(id);
  if (origin == origins_.end()) return;
  Quantization as_given = quantization;
  if (graph_[origin->second].type == ElementType::uint8) as_given.zero_point += 128;
  input_quantizations_.emplace(origin->second, as_given);
}

void GraphBuilder::note_tensor(FileTensor tensor) {
  charge(std::ssize(tensor.node));
  graph_.add_file_tensor(std::move(tensor));
}

Graph GraphBuilder::finish() && {
  for (const auto& [input, quantization] : input_quantizations_) {
    graph_.set_quantization(input, quantization);
  }
  // What was selected from an input before that had a quantisation could not inherit it.
  for (const auto& [id, input] : origins_) {
    const Value& origin = graph_[input];
    if (origin.quantization && !graph_[id].quantization && origin.type == graph_[id].type) {
      graph_.set_quantization(id, *origin.quantization);
    }
  }
  return remove_dead_nodes(std::move(graph_));
}

}  // namespace vtakit::importer::onnx
