#include "vtakit/runtime/graph.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "inference.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit {
namespace {

int64_t tensor_bytes(const Value& value) {
  return element_count(value.shape) * size_of(value.type);
}

/// As `with_context`, but it spells the node out only for a complaint, since every pass comes here.
void naming(const Node& node, const auto& action) {
  try {
    action();
  } catch (Error& error) {
    error.add_context(describe(node.op, node.name));
    throw;
  }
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
    throw UnsupportedError(
        fmt::format("the network is over the limit of {} layers", max_graph_layers));
  }
  if (details.op.empty()) details.op = traits_of(operation).name;
  Node node{std::move(details.name), std::move(details.op), std::move(operation),
            std::move(inputs)};
  naming(node, [&] {
    const Inferred result = infer_result(node.operation, *this, node.inputs);
    if (details.shape) check_same_size(result.shape, *details.shape);
    node.macs = result.macs;
    node.parameter_bytes = result.parameter_bytes;
    node.output = add_value({node.name, details.shape.value_or(result.shape), result.type,
                             details.quantization ? details.quantization : result.quantization},
                            node.parameter_bytes);
  });
  return nodes_.emplace_back(std::move(node)).output;
}

void Graph::add_output(ValueId id, std::optional<std::string> new_name) {
  const Value& value = (*this)[id];
  // Each is a copy, even of a tensor that is an output already.
  count_bytes(tensor_bytes(value));
  if (new_name) values_[id].name = *std::move(new_name);
  outputs_.push_back(id);
}

void Graph::set_quantization(ValueId id, const Quantization& quantization) {
  const Value& value = (*this)[id];
  with_context(describe_tensor(value.name), [&] { validate(quantization, value.type); });
  values_[id].quantization = quantization;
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

std::vector<Node> Graph::take_nodes() {
  for (const Node& node : nodes_) bytes_ -= node.parameter_bytes;
  return std::exchange(nodes_, {});
}

void Graph::put_back(Node node) {
  naming(node, [&] {
    const Inferred result =
        blaming_vtakit([&] { return infer_result(node.operation, *this, node.inputs); });
    const Value& wanted = (*this)[node.output];
    if (result.type != wanted.type || element_count(result.shape) != element_count(wanted.shape)) {
      throw InternalError("a pass changed its result");
    }
    node.macs = result.macs;
    node.parameter_bytes = result.parameter_bytes;
    count_bytes(node.parameter_bytes);
  });
  nodes_.push_back(std::move(node));
}

void Graph::rebuild(const std::function<void(Node)>& rework) {
  for (Node& node : take_nodes()) rework(std::move(node));
}

void Graph::redirect_file_tensors(const std::map<ValueId, ValueId>& replacements) {
  for (FileTensor& tensor : file_tensors_) {
    const auto found = replacements.find(tensor.value);
    if (found != replacements.end()) tensor.value = found->second;
  }
}

void Graph::keep_nodes(const std::vector<bool>& is_kept) {
  std::vector<bool> is_computed(values_.size());
  for (std::size_t index = 0; Node & node : take_nodes()) {
    if (!is_kept.at(index++)) continue;
    is_computed[node.output] = true;
    bytes_ += node.parameter_bytes;
    nodes_.push_back(std::move(node));
  }
  std::erase_if(file_tensors_, [&](const FileTensor& each) { return !is_computed[each.value]; });
  renumber_values();
}

void Graph::renumber_values() {
  std::vector<Value> old = std::exchange(values_, {});
  std::vector<std::optional<ValueId>> new_ids(old.size());
  const auto renumber = [&](ValueId& id) {
    if (!new_ids[id]) {
      new_ids[id] = values_.size();
      values_.push_back(std::move(old[id]));
    }
    id = *new_ids[id];
  };
  std::ranges::for_each(inputs_, renumber);
  for (Node& node : nodes_) {
    std::ranges::for_each(node.inputs, renumber);
    renumber(node.output);
  }
  std::ranges::for_each(outputs_, renumber);
  for (FileTensor& tensor : file_tensors_) renumber(tensor.value);
  for (ValueId id = 0; id < old.size(); ++id) {
    if (!new_ids[id]) bytes_ -= tensor_bytes(old[id]);
  }
}

const Value& Graph::operator[](ValueId id) const {
  if (id >= values_.size()) throw InputError(fmt::format("there is no tensor {}", id));
  return values_[id];
}

ValueId Graph::add_value(Value value, int64_t further_bytes) {
  if (value.quantization) validate(*value.quantization, value.type);
  count_bytes(tensor_bytes(value) + std::ssize(value.name) + further_bytes);
  values_.push_back(std::move(value));
  return values_.size() - 1;
}

void Graph::count_bytes(int64_t more) {
  if (bytes_ + more > max_graph_bytes) {
    throw UnsupportedError(fmt::format(
        "the network is over the limit of {} GiB of tensors and weights", max_graph_bytes >> 30));
  }
  bytes_ += more;
}

std::string describe(std::string_view op, std::string_view name) {
  return fmt::format("{} \"{}\"", printable(op), printable(name));
}

std::string port_name(const Value& port) {
  std::string name = fmt::format("\"{}\"", printable(port.name));
  if (port.signature_name.empty() || port.signature_name == port.name) return name;
  return fmt::format("{} ({})", name, printable(port.signature_name));
}

}  // namespace vtakit
