#include "place/input_tables.hpp"

#include <algorithm>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::compiler {
namespace {

bool is_table_by_channel(const Node& node, const Graph& graph, int64_t block) {
  if (std::holds_alternative<Lookup>(node.operation)) return true;
  if (!std::holds_alternative<Add>(node.operation) &&
      !std::holds_alternative<Multiply>(node.operation)) {
    return false;
  }
  const ValueId argument = argument_of(node, graph);
  const Value& other = graph[node.inputs[node.inputs[0] == argument ? 1 : 0]];
  const Shape& shape = graph[argument].shape;
  const int64_t count = element_count(other.shape);
  return other.constant && (count == 1 || (count == other.shape.back() && !shape.empty() &&
                                           count == shape.back() && 2 * count <= block));
}

/// Whatever its conditions and the config, as long as the core is vtax.
bool is_always_on_device(const Node& node) {
  return std::visit(
      []<class Op>(const Op& /*op*/) {
        return OneOf<Op, QuantizedConvolution, Pool, Add, Multiply, SquaredDifference>;
      },
      node.operation);
}

}  // namespace

ValueId argument_of(const Node& node, const Graph& graph) {
  return graph[node.inputs.front()].constant ? node.inputs.back() : node.inputs.front();
}

InputTables::InputTables(const Graph& graph, const std::vector<bool>& unread, const Config& config)
    : graph_(graph), can_absorb_(graph.nodes().size()) {
  if (!config.core().features.extended) return;
  // The host never computes an absorbed result, so it must not need one.
  std::vector<bool> host_needs(graph.values().size());
  for (const ValueId output : graph.outputs()) host_needs[output] = true;
  for (std::size_t index = can_absorb_.size(); index-- > 0;) {
    const Node& node = graph.nodes()[index];
    if (unread[index]) continue;
    can_absorb_[index] = !host_needs[node.output] &&
                         is_table_by_channel(node, graph, config.block()) &&
                         graph[node.output].shape == graph[argument_of(node, graph)].shape;
    if (can_absorb_[index] || is_always_on_device(node)) continue;
    for (const ValueId input : node.inputs) host_needs[input] = true;
  }
}

void InputTables::absorb(std::size_t index) {
  absorbed_.emplace(graph_.nodes()[index].output, index);
}

void InputTables::complete(std::vector<Feed>& feeds) const {
  for (Feed& feed : feeds) {
    for (auto node = absorbed_.find(feed.value); node != absorbed_.end();
         node = absorbed_.find(feed.value)) {
      feed.tables.push_back(node->second);
      feed.value = argument_of(graph_.nodes()[node->second], graph_);
    }
    std::ranges::reverse(feed.tables);
  }
}

}  // namespace vtakit::compiler
