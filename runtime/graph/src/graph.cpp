#include "vtakit/runtime/graph.hpp"

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "inference.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit {
namespace {

constexpr std::array<const char*, std::variant_size_v<Operator>> operator_names{
    "CONV_2D",   "POOL",          "ADD",        "RESHAPE",          "CONCATENATION", "PAD",
    "TRANSPOSE", "STRIDED_SLICE", "TILE",       "RESIZE",           "LOOKUP",        "MUL",
    "SOFTMAX",   "QUANTIZE",      "DEQUANTIZE", "DYNAMIC_QUANTIZE", "ARITHMETIC",    "MAP",
    "CONV_2D",   "CLIP",          "RESCALE"};

int64_t bytes_held_by(const Operator& operation) {
  if (const auto* convolution = std::get_if<QuantizedConvolution>(&operation)) {
    // With a bias, a zero point and a scale for each filter.
    return std::ssize(convolution->layer.weights.values) + 16 * convolution->layer.filters();
  }
  if (const auto* layer = std::get_if<FloatConvolution>(&operation)) {
    return 4 * (std::ssize(layer->weights.values) + std::ssize(layer->bias));
  }
  const auto* resize = std::get_if<Resize>(&operation);
  return resize != nullptr ? 8 * (std::ssize(resize->rows) + std::ssize(resize->columns)) : 0;
}

std::string describe_tensor(std::string_view name) { return describe("tensor", name); }

}  // namespace

ValueId Graph::add_input(std::string name, Shape shape, ElementType type,
                         std::optional<Quantization> quantization) {
  return inputs_.emplace_back(with_context(describe_tensor(name), [&] {
    return add_value({name, std::move(shape), type, quantization});
  }));
}

ValueId Graph::add_constant(std::string name, AnyTensor tensor) {
  return with_context(describe_tensor(name), [&] {
    std::visit([](const auto& typed) { check_shape(typed, typed.shape, "it"); }, tensor);
    return add_value({name, shape_of(tensor), type_of(tensor), {}, std::move(tensor)});
  });
}

ValueId Graph::add(Operator operation, std::vector<ValueId> inputs, NodeDetails details) {
  if (std::ssize(nodes_) == max_graph_layers) {
    throw InputError(fmt::format("the network is over the limit of {} layers", max_graph_layers));
  }
  if (details.op.empty()) details.op = operator_names[operation.index()];
  const ValueId output = with_context(describe(details.op, details.name), [&] {
    Value result = result_of(operation, inputs);
    result.name = details.name;
    if (details.quantization) result.quantization = details.quantization;
    if (details.shape) {
      check_same_size(result.shape, *details.shape);
      result.shape = *details.shape;
    }
    return add_value(std::move(result), bytes_held_by(operation));
  });
  nodes_.push_back({std::move(details.name), std::move(details.op), std::move(operation),
                    std::move(inputs), output});
  return output;
}

void Graph::rebuild(const std::function<void(Node)>& rework) {
  for (Node& node : std::exchange(nodes_, {})) {
    bytes_ -= bytes_held_by(node.operation);
    rework(std::move(node));
  }
}

void Graph::put_back(Node node) {
  const Value result = result_of(node.operation, node.inputs);
  const Value& wanted = (*this)[node.output];
  if (result.type != wanted.type || element_count(result.shape) != element_count(wanted.shape)) {
    throw InternalError("a pass changed the result of " + describe(node.op, node.name));
  }
  count_bytes(bytes_held_by(node.operation));
  nodes_.push_back(std::move(node));
}

Value Graph::result_of(const Operator& operation, const std::vector<ValueId>& inputs) const {
  std::vector<const Value*> operands;
  operands.reserve(inputs.size());
  for (const ValueId id : inputs) operands.push_back(&(*this)[id]);
  return infer_result(operation, operands);
}

void Graph::add_output(ValueId id, std::optional<std::string> new_name) {
  const Value& value = (*this)[id];
  // Each is a copy, even of a tensor that is an output already.
  count_bytes(element_count(value.shape) * size_of(value.type));
  if (new_name) values_[id].name = *std::move(new_name);
  outputs_.push_back(id);
}

void Graph::add_file_tensor(FileTensor tensor) {
  const Shape& stored = (*this)[tensor.value].shape;
  check_same_size(stored, tensor.shape);
  if (tensor.places) {
    check_same_size(stored, tensor.places->shape);
    const auto [lowest, highest] = tensor.places->bounds();
    for (const int64_t place : {lowest, highest}) {
      check_range("a place", place, 0, element_count(stored) - 1);
    }
  }
  count_bytes(std::ssize(tensor.name) + std::ssize(tensor.node));
  file_tensors_.push_back(std::move(tensor));
}

void Graph::force_tiling(std::size_t node, const ForcedTiling& tiling) {
  auto* convolution =
      node < nodes_.size() ? std::get_if<QuantizedConvolution>(&nodes_[node].operation) : nullptr;
  if (convolution == nullptr) {
    throw InputError(
        fmt::format("layer {} is not a convolution or a dense layer on the device", node));
  }
  convolution->tiling = tiling;
}

const Value& Graph::operator[](ValueId id) const {
  if (id >= values_.size()) throw InputError(fmt::format("there is no tensor {}", id));
  return values_[id];
}

ValueId Graph::add_value(Value value, int64_t further_bytes) {
  if (value.quantization) validate(*value.quantization, value.type);
  count_bytes(element_count(value.shape) * size_of(value.type) + std::ssize(value.name) +
              further_bytes);
  values_.push_back(std::move(value));
  return values_.size() - 1;
}

void Graph::count_bytes(int64_t more) {
  if (bytes_ + more > max_graph_bytes) {
    throw InputError(fmt::format("the network is over the limit of {} GiB of tensors and weights",
                                 max_graph_bytes >> 30));
  }
  bytes_ += more;
}

int64_t macs_of(const Node& node) {
  if (const auto* layer = std::get_if<FloatConvolution>(&node.operation)) {
    return layer->shape().macs();
  }
  const auto* convolution = std::get_if<QuantizedConvolution>(&node.operation);
  return convolution != nullptr ? convolution->layer.shape().macs() : 0;
}

std::string describe(std::string_view op, std::string_view name) {
  return fmt::format("{} \"{}\"", printable(op), printable(name));
}

std::string port_name(const Value& port) {
  const std::string name = fmt::format("\"{}\"", printable(port.name));
  if (port.signature_name.empty() || port.signature_name == port.name) return name;
  return fmt::format("{} ({})", name, printable(port.signature_name));
}

}  // namespace vtakit
