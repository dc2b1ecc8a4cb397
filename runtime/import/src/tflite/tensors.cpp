#include "tflite/tensors.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "tflite/sparsity.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit::importer::tflite {
namespace {

// On ARM, g++ 12 has IEEE's half precision only under the older name.
#ifdef __ARM_FP16_FORMAT_IEEE
using Half = __fp16;
#else
using Half = _Float16;
#endif

std::string name_of(const Tensor& tensor, int32_t index) {
  const std::string name = short_text(tensor.name());
  return name.empty() ? fmt::format("tensor_{}", index) : name;
}

Shape to_shape(const flatbuffers::Vector<int32_t>* list) {
  if (flatbuffers::VectorLength(list) > max_tensor_rank) {
    throw UnsupportedError(
        fmt::format("{} axes are over the limit of {}", list->size(), max_tensor_rank));
  }
  const std::vector<int32_t> sizes = to_vector(list);
  return {sizes.begin(), sizes.end()};
}

std::string_view type_name(const Tensor& tensor) {
  const std::string_view name = EnumNameTensorType(tensor.type());
  return name.empty() ? "unknown" : name;
}

[[noreturn]] void refuse_type(const Tensor& tensor) {
  throw UnsupportedError(fmt::format("its type is {}, which is not supported", type_name(tensor)));
}

void check_type(const Tensor& tensor, TensorType wanted) {
  if (tensor.type() == wanted) return;
  if (wanted == TensorType::FLOAT32 &&
      (tensor.type() == TensorType::INT8 || tensor.type() == TensorType::UINT8)) {
    throw UnsupportedError(
        "quantised weights on float activations (dynamic-range quantisation) are not supported");
  }
  throw UnsupportedError(fmt::format("its type is {}, but this layer needs {}", type_name(tensor),
                                     EnumNameTensorType(wanted)));
}

/// Only constants are float16.
ElementType element_type_of(const Tensor& tensor) {
  switch (tensor.type()) {
    case TensorType::BOOL:
    case TensorType::UINT8:
    case TensorType::INT8: return ElementType::int8;
    case TensorType::INT32: return ElementType::int32;
    case TensorType::INT64: return ElementType::int64;
    case TensorType::FLOAT16:
    case TensorType::FLOAT32: return ElementType::float32;
    default: refuse_type(tensor);
  }
}

void check_rank(const Shape& shape, std::size_t rank) {
  if (shape.size() == rank) return;
  throw InputError(fmt::format("its shape is {}, but must have {} axes", to_string(shape), rank));
}

constexpr int32_t unsigned_offset = 128;

/// As the graph holds it.
int32_t zero_point_of(const Tensor& tensor, int64_t stored) {
  const int32_t offset = tensor.type() == TensorType::UINT8 ? unsigned_offset : 0;
  check_range("the zero point", stored, offset - 128, offset + 127);
  return static_cast<int32_t>(stored - offset);
}

std::optional<vtakit::Quantization> as_unsigned(std::optional<vtakit::Quantization> quantization) {
  if (quantization) quantization->zero_point += unsigned_offset;
  return quantization;
}

bool has_scale(const Tensor& tensor) {
  return tensor.quantization() != nullptr &&
         flatbuffers::VectorLength(tensor.quantization()->scale()) > 0;
}

const Quantization& quantization_of(const Tensor& tensor) {
  if (!has_scale(tensor)) throw UnsupportedError("it has no scale");
  const Quantization* quantization = tensor.quantization();
  if (quantization->custom_kind() != 0)
    throw UnsupportedError("custom quantisation is not supported");
  return *quantization;
}

}  // namespace

Lookup to_signed() {
  return Lookup::of_stored([](int32_t stored) { return stored - unsigned_offset; },
                           ElementType::uint8, ElementType::int8);
}

Lookup to_unsigned() {
  return Lookup::of_stored([](int32_t stored) { return stored + unsigned_offset; },
                           ElementType::int8, ElementType::uint8);
}

TensorReader::TensorReader(std::span<const uint8_t> file, const SubGraph& subgraph, Import& import)
    : file_(file), subgraph_(subgraph), import_(import), graph_(import.graph) {
  for (const int32_t index : to_vector(subgraph.outputs())) outputs_.insert(index);
}

template <class Read>
auto TensorReader::with_tensor(int32_t index, Read read) const {
  const Tensor& tensor = item(subgraph_.tensors(), index, "tensor");
  return with_context(describe("tensor", name_of(tensor, index)), [&] { return read(tensor); });
}

std::span<const uint8_t> TensorReader::data_of(const Tensor& tensor) const {
  if (tensor.buffer() == 0) return {};
  const Buffer& buffer = item(GetModel(file_.data())->buffers(), tensor.buffer(), "buffer");
  if (buffer.offset() > 1) {
    if (buffer.offset() > file_.size() || buffer.size() > file_.size() - buffer.offset()) {
      throw InputError("truncated: its data lies beyond the end of the file");
    }
    return file_.subspan(buffer.offset(), buffer.size());
  }
  if (buffer.data() == nullptr) return {};
  return {buffer.data()->data(), buffer.data()->size()};
}

template <class T>
vtakit::Tensor<T> TensorReader::constant(const Tensor& tensor) const {
  const Shape shape = to_shape(tensor.shape());
  const std::span<const uint8_t> data = data_of(tensor);
  if (data.empty()) throw UnsupportedError("it must be a constant");
  const bool is_sparse = tensor.sparsity() != nullptr;
  const auto places = is_sparse ? dense_places(*tensor.sparsity(), shape) : std::vector<int64_t>();
  if (data.size() != (is_sparse ? places.size() : element_count(shape)) * sizeof(T)) {
    throw InputError(
        fmt::format("its {} bytes do not fit its shape {}", data.size(), to_string(shape)));
  }
  auto result = vtakit::Tensor<T>::zeros(shape);
  if (!is_sparse) std::memcpy(result.values.data(), data.data(), data.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    std::memcpy(&result.values[places[i]], &data[i * sizeof(T)], sizeof(T));
  }
  return result;
}

vtakit::Tensor<int8_t> TensorReader::signed_bytes(const Tensor& tensor) const {
  vtakit::Tensor<int8_t> bytes = constant<int8_t>(tensor);
  if (tensor.type() == TensorType::UINT8) {
    for (int8_t& byte : bytes.values) byte = static_cast<int8_t>(byte ^ unsigned_offset);
  }
  return bytes;
}

AnyTensor TensorReader::any_constant(const Tensor& tensor) const {
  if (tensor.type() == TensorType::FLOAT16) {
    const auto [shape, halves] = constant<Half>(tensor);
    return vtakit::Tensor<float>{shape, {halves.begin(), halves.end()}};
  }
  if (element_type_of(tensor) == ElementType::int8) return signed_bytes(tensor);
  return std::visit(
      [&]<class T>(const vtakit::Tensor<T>&) -> AnyTensor { return constant<T>(tensor); },
      zeros(element_type_of(tensor), {}));
}

Value TensorReader::declared(int32_t index) const {
  return with_tensor(index, [&](const Tensor& tensor) {
    Value value{name_of(tensor, index), to_shape(tensor.shape()), element_type_of(tensor)};
    if (size_of(value.type) != 1 || !has_scale(tensor)) return value;
    const Quantization& quantization = quantization_of(tensor);
    if (quantization.scale()->size() != 1 ||
        flatbuffers::VectorLength(quantization.zero_point()) != 1) {
      throw UnsupportedError("per-channel scales are supported only for weights");
    }
    value.quantization = {to_vector(quantization.scale())[0],
                          zero_point_of(tensor, to_vector(quantization.zero_point())[0])};
    validate(*value.quantization);
    return value;
  });
}

DeclaredInput TensorReader::declared_input(int32_t index) const {
  return with_tensor(index, [&](const Tensor& tensor) {
    const Shape shape = to_shape(tensor.shape());
    element_count(shape);
    DeclaredInput input{name_of(tensor, index), shape, shape};
    const Shape signature = to_shape(tensor.signature());
    if (signature.size() != shape.size()) return input;
    for (std::size_t axis = 0; axis < signature.size(); ++axis) {
      if (signature[axis] == free_axis) input.shape[axis] = free_axis;
    }
    return input;
  });
}

void TensorReader::add_input(int32_t index, const Shape& shape) {
  const Value value = declared(index);
  with_tensor(index, [](const Tensor& tensor) {
    if (tensor.type() == TensorType::BOOL || tensor.type() == TensorType::FLOAT16) {
      refuse_type(tensor);
    }
  });
  is_resized_ |= shape != value.shape;
  if (type(index) != TensorType::UINT8) {
    return define(
        index, ports_[index] = graph_.add_input(value.name, shape, value.type, value.quantization));
  }
  ports_[index] =
      graph_.add_input(value.name, shape, ElementType::uint8, as_unsigned(value.quantization));
  define(index, graph_.add(to_signed(), {ports_[index]},
                           {value.name, "QUANTIZE", {}, value.quantization}));
}

ValueId TensorReader::port(int32_t index) {
  if (const auto known = find_port(index)) return *known;
  const ValueId id = value(index);
  if (type(index) != TensorType::UINT8) return ports_[index] = id;
  const Value tensor = declared(index);
  return ports_[index] = graph_.add(
             to_unsigned(), {id}, {tensor.name, "QUANTIZE", {}, as_unsigned(tensor.quantization)});
}

std::optional<ValueId> TensorReader::find_port(int32_t index) const {
  const auto known = ports_.find(index);
  return known != ports_.end() ? std::optional(known->second) : std::nullopt;
}

void TensorReader::stand_in(int32_t index, bool is_computed) {
  const Value value = declared(index);
  // Integers may be sizes, which the operators that read them need to know.
  if (!is_computed || value.shape.empty() || is_index(value.type)) return;
  ids_.emplace(index, graph_.add_input(value.name, value.shape, value.type, value.quantization));
}

bool TensorReader::is_computed(int32_t index) const {
  const auto id = find(index);
  return id && !graph_[*id].constant;
}

std::optional<ValueId> TensorReader::find(int32_t index) const {
  const auto known = ids_.find(index);
  return known != ids_.end() ? std::optional(known->second) : std::nullopt;
}

ValueId TensorReader::value(int32_t index) {
  if (const auto known = find(index)) return *known;
  AnyTensor tensor = with_tensor(index, [&](const Tensor& stored) {
    if (data_of(stored).empty()) throw InputError("it is read before it has a value");
    return any_constant(stored);
  });
  return ids_[index] = graph_.add_constant(declared(index).name, std::move(tensor));
}

void TensorReader::define(int32_t index, ValueId id) {
  with_tensor(index, [&](const Tensor& tensor) {
    const Value& value = graph_[id];
    if (!ids_.emplace(index, id).second) throw InputError("it gets its value twice");
    if (element_type_of(tensor) != value.type ||
        (tensor.type() == TensorType::FLOAT16 && !value.constant)) {
      throw InputError(fmt::format("it is declared {}, but would be {}",
                                   EnumNameTensorType(tensor.type()), vtakit::name_of(value.type)));
    }
    // Converters free an input's axes, and leave the sizes of what follows as they were.
    if (is_resized_) return;
    // Tools that rewrite a model leave stale signatures beside right shapes.
    if (to_shape(tensor.shape()) == value.shape) return;
    const Shape signature = to_shape(tensor.signature());
    const Shape shape = signature.empty() ? to_shape(tensor.shape()) : signature;
    if (!shape.empty()) check_declared(shape, value.shape);
  });
  import_.shapes.push_back(graph_[id].shape);
}

void TensorReader::follow_sizes(BuiltinOperator code, std::span<const int32_t> operands,
                                int32_t result) {
  using enum BuiltinOperator;
  if (code == SHAPE) sizes_.insert(result);
  for (const int32_t operand : operands) {
    if (!sizes_.contains(operand)) continue;
    if (graph_[value(result)].constant) {
      sizes_.insert(result);
    } else if (code != RESHAPE && code != TRANSPOSE_CONV) {
      import_.sizes_used.push_back(*graph_[value(operand)].constant);
    }
  }
}

Weights TensorReader::weights(int32_t index, TensorType type, std::size_t rank,
                              int filter_axis) const {
  return with_tensor(index, [&](const Tensor& tensor) {
    check_type(tensor, type);
    const Quantization& quantization = quantization_of(tensor);
    Weights weights{signed_bytes(tensor), to_vector(quantization.scale())};
    check_rank(weights.tensor.shape, rank);
    if (weights.scales.size() > 1 && quantization.axis() != filter_axis) {
      throw UnsupportedError(
          fmt::format("its scales run along axis {}, not {}", quantization.axis(), filter_axis));
    }
    const std::vector<int64_t> zero_points = to_vector(quantization.zero_point());
    if (type == TensorType::UINT8) {
      if (weights.scales.size() != 1 || zero_points.size() != 1) {
        throw UnsupportedError("uint8 weights must have one scale and one zero point");
      }
      weights.zero_point = zero_point_of(tensor, zero_points.front());
    } else if (std::ranges::any_of(zero_points, [](int64_t z) { return z != 0; })) {
      throw UnsupportedError("int8 weights with a zero point other than 0 are not supported");
    }
    return weights;
  });
}

std::vector<int32_t> TensorReader::bias(int32_t index) const {
  return with_tensor(index, [&](const Tensor& tensor) {
    check_type(tensor, TensorType::INT32);
    return constant<int32_t>(tensor).values;
  });
}

vtakit::Tensor<float> TensorReader::reals(int32_t index, std::optional<std::size_t> rank) const {
  return with_tensor(index, [&](const Tensor& tensor) {
    check_type(tensor, TensorType::FLOAT32);
    // A DEQUANTIZE of float16 has left it in the graph.
    const auto known = ids_.find(index);
    auto result = known != ids_.end() && graph_[known->second].constant
                      ? std::get<vtakit::Tensor<float>>(*graph_[known->second].constant)
                      : constant<float>(tensor);
    if (rank) check_rank(result.shape, *rank);
    return result;
  });
}

}  // namespace vtakit::importer::tflite
