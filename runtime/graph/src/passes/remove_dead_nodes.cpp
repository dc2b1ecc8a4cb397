#include "passes/passes.hpp"

namespace vtakit {

Graph remove_dead_nodes(Graph graph) {
  std::vector<bool> is_needed(graph.values().size());
  for (const ValueId id : graph.outputs()) is_needed[id] = true;
  std::vector<bool> is_live(graph.nodes().size());
  for (std::size_t index = is_live.size(); index-- > 0;) {
    const Node& node = graph.nodes()[index];
    if (!is_needed[node.output]) continue;
    is_live[index] = true;
    for (const ValueId id : node.inputs) is_needed[id] = true;
  }
  graph.keep_nodes(is_live);
  return graph;
}

}  // namespace vtakit
