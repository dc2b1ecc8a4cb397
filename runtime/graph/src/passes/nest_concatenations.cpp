#include <algorithm>
#include <map>

#include "passes/passes.hpp"

namespace vtakit {
namespace {

/// The latest concatenation for each axis and first part.
class Concatenations {
 public:
  void nest(const Graph& graph, int64_t axis, Node& node) {
    const std::pair key{axis, node.inputs.front()};
    Earlier current{node.inputs, node.output};
    if (const auto found = latest_.find(key); found != latest_.end()) {
      const auto& [parts, result] = found->second;
      const auto [unmatched, rest] = std::ranges::mismatch(parts, node.inputs);
      if (unmatched == parts.end()) {
        node.inputs.erase(node.inputs.begin() + 1, rest);
        node.inputs.front() = result;
      }
    }
    // A result that was given another shape cannot stand in for its parts.
    Shape joined = graph[key.second].shape;
    joined[axis] = 0;
    for (const ValueId part : current.parts) joined[axis] += graph[part].shape[axis];
    if (joined == graph[node.output].shape) latest_[key] = std::move(current);
  }

 private:
  struct Earlier {
    std::vector<ValueId> parts;
    ValueId result;
  };

  std::map<std::pair<int64_t, ValueId>, Earlier> latest_;
};

}  // namespace

Graph nest_concatenations(Graph graph) {
  Concatenations earlier;
  graph.rebuild([&](Node node) {
    const auto* concatenate = std::get_if<Concatenate>(&node.operation);
    if (concatenate != nullptr && !concatenate->new_axis)
      earlier.nest(graph, concatenate->axis, node);
    graph.put_back(std::move(node));
  });
  return graph;
}

}  // namespace vtakit
