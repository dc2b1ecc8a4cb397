#include <map>
#include <set>

#include "passes/passes.hpp"

namespace vtakit {

Graph remove_copies(Graph graph) {
  // An output has a name and a quantisation of its own, and so stays.
  const std::set outputs(graph.outputs().begin(), graph.outputs().end());
  std::map<ValueId, ValueId> originals;
  graph.rebuild([&](Node node) {
    for (ValueId& input : node.inputs) {
      if (const auto found = originals.find(input); found != originals.end()) input = found->second;
    }
    const ValueId input = node.inputs.front();
    if (std::holds_alternative<Reshape>(node.operation) && !outputs.contains(node.output) &&
        graph[input].shape == graph[node.output].shape) {
      originals.emplace(node.output, input);
    }
    graph.put_back(std::move(node));
  });
  // With another scale, the same bytes are another tensor to whoever compares real values.
  std::erase_if(originals, [&](const auto& pair) {
    return graph[pair.first].quantization != graph[pair.second].quantization;
  });
  graph.redirect_file_tensors(originals);
  return remove_dead_nodes(std::move(graph));
}

}  // namespace vtakit
