#include "onnx/draft.hpp"

#include <algorithm>

#include "host_operators.hpp"
#include "inference.hpp"
#include "onnx/tidy.hpp"

namespace vtakit::onnx {
namespace {

constexpr int64_t work_per_file_byte = 16;

template <class... Kinds>
bool is_one_of(const Operator& operation) {
  return (std::holds_alternative<Kinds>(operation) || ...);
}

bool keeps_meaning(const Operator& operation) {
  if (const auto* pool = std::get_if<Pool>(&operation)) return pool->kind == Pool::Kind::max;
  return is_one_of<Reshape, Concatenate, Pad, Transpose, StridedSlice, Resize>(operation);
}

int64_t bytes_of(const Value& value) { return element_count(value.shape) * size_of(value.type); }

Lookup shift_by(int32_t offset, ElementType input, ElementType result) {
  return Lookup::of_stored([offset](int32_t value) { return value + offset; }, input, result);
}

}  // namespace

void Draft::earn(int64_t file_bytes) {
  earned_ = std::min(earned_ + work_per_file_byte * std::min(file_bytes, max_graph_bytes),
                     2 * max_graph_bytes);
}

void Draft::spend(int64_t bytes) {
  if (bytes > earned_ - spent_) {
    throw InputError("the model's constants grow beyond the limit of 16 MiB and 16 times its size");
  }
  spent_ += bytes;
}

ValueId Draft::add_input(const std::string& name, const Shape& shape, DataType type) {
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

ValueId Draft::add_constant(AnyTensor tensor) {
  return graph_.add_constant("constant", std::move(tensor));
}

int32_t Draft::add_double(double number) {
  spend(sizeof number);
  doubles_.push_back(number);
  return static_cast<int32_t>(doubles_.size() - 1);
}

ValueId Draft::add(Operator operation, std::vector<ValueId> inputs, Label label,
                   std::optional<Shape> shape, std::optional<Quantization> meaning) {
  spend(std::ssize(label.name) + 8 * std::ssize(inputs));
  if (const auto folded = fold(operation, inputs, shape)) return *folded;
  const auto origin = keeps_meaning(operation) ? origins_.find(inputs.front()) : origins_.end();
  const ValueId id =
      graph_.add(std::move(operation), std::move(inputs),
                 {std::string(label.name), std::string(label.op), std::move(shape), meaning});
  if (origin != origins_.end()) origins_[id] = origin->second;
  return id;
}

std::optional<ValueId> Draft::fold(const Operator& operation, const std::vector<ValueId>& inputs,
                                   const std::optional<Shape>& shape) {
  if (is_one_of<QuantizedConvolution, FloatConvolution, Pool, Add>(operation)) return std::nullopt;
  std::vector<const Value*> values;
  std::vector<const AnyTensor*> tensors;
  for (const ValueId id : inputs) {
    if (!graph_[id].constant) return std::nullopt;
    values.push_back(&graph_[id]);
    tensors.push_back(&*graph_[id].constant);
  }
  const Value result = infer_result(operation, values);
  spend(std::max(bytes_of(result), bytes_of(*values.front())));
  AnyTensor tensor = run_on_host(operation, tensors);
  shape_of(tensor) = shape.value_or(result.shape);
  return add_constant(std::move(tensor));
}

void Draft::add_output(ValueId id, const std::string& name, DataType type,
                       std::optional<Quantization> meaning) {
  if (is_byte(type) && graph_[id].type == ElementType::int32) {
    // The zero point of DynamicQuantizeLinear, which is held wide.
    id = add(Quantize{}, {add(Dequantize{}, {id}, {"Cast", name})}, {"Cast", name});
  }
  spend(std::ssize(name));
  if (type == DataType::uint8) {
    if (meaning) meaning->zero_point += 128;
    id = graph_.add(shift_by(128, ElementType::int8, ElementType::uint8), {id},
                    {name, "Cast", {}, meaning});
  } else if (ports_.contains(id) || (meaning && meaning != graph_[id].quantization)) {
    id = graph_.add(Reshape{graph_[id].shape}, {id}, {name, "Identity", {}, meaning});
  }
  ports_.insert(id);
  graph_.add_output(id, name);
}

ValueId Draft::arrange(ValueId id, const Order& order, const Shape& shape) {
  if (order.is_plain() && graph_[id].shape == shape) return id;
  const std::tuple key{id, order, shape};
  if (const auto known = arranged_.find(key); known != arranged_.end()) return known->second;
  if (graph_[id].constant) return arranged_[key] = add_constant(read(id, order, shape));

  const std::string name = graph_[id].name;
  if (order.is_plain()) return arranged_[key] = add(Reshape{shape}, {id}, {"Reshape", name});
  if (!order.transposition(graph_[id].shape)) id = arrange(id, {}, order.value_shape());
  const Transpose transpose{*order.transposition(graph_[id].shape)};
  return arranged_[key] = add(transpose, {id}, {"Transpose", name}, shape);
}

AnyTensor Draft::read(ValueId id, const Order& order, const Shape& shape) {
  const Value& value = graph_[id];
  if (!value.constant) throw InputError("it must be a constant");
  spend(bytes_of(value));
  AnyTensor result = *value.constant;
  shape_of(result) = shape;
  if (!order.is_plain()) {
    const Indexing from = order.indexing();
    copy_elements(storage_of(*value.constant).data(), from, storage_of(result).data(),
                  Indexing::dense(from.shape), size_of(value.type));
  }
  return result;
}

void Draft::note_meaning(ValueId id, const Quantization& meaning) {
  const auto origin = origins_.find(id);
  if (origin == origins_.end()) return;
  Quantization as_given = meaning;
  if (graph_[origin->second].type == ElementType::uint8) as_given.zero_point += 128;
  input_meanings_.emplace(origin->second, as_given);
}

void Draft::note_tensor(FileTensor tensor) {
  spend(std::ssize(tensor.node));
  graph_.add_file_tensor(std::move(tensor));
}

Graph Draft::finish() const { return tidy(graph_, input_meanings_); }

}  // namespace vtakit::onnx
