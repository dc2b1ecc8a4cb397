#include <algorithm>
#include <map>

#include "passes/chains.hpp"
#include "passes/passes.hpp"
#include "tensors/axes.hpp"

namespace vtakit {
namespace {

/// An axis of size 1 can go anywhere.
bool moves_nothing(Axes axes, const Shape& input) {
  std::erase_if(axes, [&](int64_t axis) { return input[axis] == 1; });
  return std::ranges::is_sorted(axes);
}

}  // namespace

Graph cancel_transposes(Graph graph) {
  struct Transposed {
    ValueId source;
    Axes axes;
  };
  std::map<ValueId, Transposed> earlier;
  const auto readers = sole_readers(graph);
  graph.rebuild([&](Node node) {
    auto* transpose = std::get_if<Transpose>(&node.operation);
    if (transpose == nullptr) return graph.put_back(std::move(node));

    ValueId& input = node.inputs.front();
    if (const auto found = earlier.find(input); found != earlier.end()) {
      const auto& [source, first] = found->second;
      Axes both = permuted(first, transpose->axes);
      // If others need the first one, nothing is gained unless this one goes.
      if (readers[input] || moves_nothing(both, graph[source].shape)) {
        transpose->axes = std::move(both);
        input = source;
      }
    }
    // A result that was given another shape has other axes.
    if (permuted(graph[input].shape, transpose->axes) == graph[node.output].shape) {
      earlier.emplace(node.output, Transposed{input, transpose->axes});
    }
    if (moves_nothing(transpose->axes, graph[input].shape)) {
      node.operation = Reshape{graph[node.output].shape};
    }
    return graph.put_back(std::move(node));
  });
  return remove_dead_nodes(std::move(graph));
}

}  // namespace vtakit
