// An ADD or a SUB of one number is a function of a byte, which vtax applies at no cost.

#include "arithmetic/exact_sum.hpp"
#include "passes/passes.hpp"

namespace vtakit {
namespace {

struct ScalarAdd {
  ValueId argument;
  Lookup lookup;
};

std::optional<ScalarAdd> as_scalar_add(const Node& node, const Graph& graph) {
  const auto* add = std::get_if<Add>(&node.operation);
  if (add == nullptr) return std::nullopt;
  const bool number_is_first = graph[node.inputs.front()].constant.has_value();
  const Value& constant = graph[node.inputs[number_is_first ? 0 : 1]];
  if (!constant.constant || element_count(constant.shape) != 1) return std::nullopt;

  const int8_t number = std::get<Tensor<int8_t>>(*constant.constant).values.front();
  const ExactSum exact(*add);
  const auto sum_with = [&](int32_t stored) {
    const int64_t a = exact.widened(add->a, number_is_first ? number : stored);
    const int64_t b = exact.widened(add->b, number_is_first ? stored : number);
    return exact.stored(add->subtracts ? a - b : a + b);
  };
  return ScalarAdd{node.inputs[number_is_first ? 1 : 0], Lookup::of_stored(sum_with)};
}

}  // namespace

Graph tabulate_scalar_adds(Graph graph) {
  std::vector<bool> is_computed(graph.values().size());
  for (const Node& node : graph.nodes()) is_computed[node.output] = true;
  graph.rebuild([&](Node node) {
    if (const auto add = as_scalar_add(node, graph); add && is_computed[add->argument]) {
      node.operation = add->lookup;
      node.inputs = {add->argument};
    }
    graph.put_back(std::move(node));
  });
  return graph;
}

}  // namespace vtakit
