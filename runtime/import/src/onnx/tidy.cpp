#include "onnx/tidy.hpp"

#include <algorithm>
#include <ranges>

namespace vtakit::onnx {
namespace {

/// For each value, how often the outputs and the nodes that they need read it.
std::vector<int64_t> count_readers(const Graph& graph) {
  std::vector<int64_t> readers(graph.values().size());
  for (const ValueId id : graph.outputs()) ++readers[id];
  for (const Node& node : std::views::reverse(graph.nodes())) {
    if (readers[node.output] == 0) continue;
    for (const ValueId id : node.inputs) ++readers[id];
  }
  return readers;
}

std::optional<Clamp> as_clamp(const Operator& operation) {
  const auto* lookup = std::get_if<Lookup>(&operation);
  if (lookup == nullptr || lookup->result != ElementType::int8) return std::nullopt;
  const auto at = [&](int32_t value) -> int32_t {
    return static_cast<int8_t>(lookup->table[static_cast<uint8_t>(value)]);
  };
  const Clamp bounds{at(-128), at(127)};
  if (bounds.min > bounds.max) return std::nullopt;
  for (int32_t value = -128; value <= 127; ++value) {
    if (at(value) != std::clamp(value, bounds.min, bounds.max)) return std::nullopt;
  }
  return bounds;
}

/// Of an operator whose result is int8. Null if it has none.
Clamp* clamp_of(Operator& operation) {
  if (auto* layer = std::get_if<QuantizedConvolution>(&operation)) {
    return &std::get<Rescale>(layer->stage).clamp;
  }
  if (auto* pool = std::get_if<Pool>(&operation)) return &pool->clamp;
  if (auto* add = std::get_if<Add>(&operation)) return &add->clamp;
  if (auto* multiply = std::get_if<Multiply>(&operation)) return &multiply->clamp;
  return nullptr;
}

/// False if `layer` cannot do the work of `next`.
bool absorb(Node& layer, const Node& next) {
  const std::optional<Clamp> bounds = as_clamp(next.operation);
  Clamp* clamp = bounds ? clamp_of(layer.operation) : nullptr;
  if (clamp == nullptr) return false;
  *clamp = {std::clamp(clamp->min, bounds->min, bounds->max),
            std::clamp(clamp->max, bounds->min, bounds->max)};
  layer.output = next.output;
  return true;
}

std::vector<Node> needed_nodes(const Graph& draft) {
  const std::vector<int64_t> readers = count_readers(draft);
  std::vector<Node> nodes;
  std::map<ValueId, std::size_t> writers;
  for (const Node& node : draft.nodes()) {
    if (readers[node.output] == 0) continue;
    const auto writer = writers.find(node.inputs.front());
    if (writer != writers.end() && readers[writer->first] == 1 &&
        absorb(nodes[writer->second], node)) {
      writers[node.output] = writer->second;
    } else {
      writers[node.output] = nodes.size();
      nodes.push_back(node);
    }
  }
  return nodes;
}

}  // namespace

Graph tidy(const Graph& draft, const std::map<ValueId, Quantization>& meanings) {
  Graph graph;
  std::map<ValueId, ValueId> new_ids;
  const auto renumbered = [&](ValueId id) {
    if (!new_ids.contains(id)) {
      new_ids[id] = graph.add_constant(draft[id].name, *draft[id].constant);
    }
    return new_ids[id];
  };

  for (const ValueId id : draft.inputs()) {
    const auto meaning = meanings.find(id);
    new_ids[id] =
        graph.add_input(draft[id].name, draft[id].shape, draft[id].type,
                        meaning != meanings.end() ? std::optional(meaning->second) : std::nullopt);
  }
  for (Node& node : needed_nodes(draft)) {
    for (ValueId& id : node.inputs) id = renumbered(id);
    const Value& result = draft[node.output];
    new_ids[node.output] = graph.add(std::move(node.operation), std::move(node.inputs),
                                     {node.name, node.op, result.shape, result.quantization});
  }
  for (const ValueId id : draft.outputs()) graph.add_output(renumbered(id), draft[id].name);
  for (FileTensor tensor : draft.file_tensors()) {
    const auto id = new_ids.find(tensor.value);
    if (id == new_ids.end() || graph[id->second].constant || id->second < graph.inputs().size()) {
      continue;
    }
    tensor.value = id->second;
    graph.add_file_tensor(std::move(tensor));
  }
  return graph;
}

}  // namespace vtakit::onnx
