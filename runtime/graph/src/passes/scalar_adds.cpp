// An ADD or a SUB of one number is a function of a byte too. Where tables run only on the host, it
// is better left on the device, unless it follows a table. So Keras's Rescaling, a MUL and an ADD,
// is one.

#include <algorithm>

#include "arithmetic/exact_sum.hpp"
#include "passes/chains.hpp"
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
    const int64_t sum = add->sum.zero_point + exact.to_output.apply(add->subtracts ? a - b : a + b);
    return std::clamp<int64_t>(sum, add->clamp.min, add->clamp.max);
  };
  return ScalarAdd{node.inputs[number_is_first ? 1 : 0], Lookup::of_stored(sum_with)};
}

void take_scalar_adds(Operator& operation, Chain& chain) {
  auto* lookup = std::get_if<Lookup>(&operation);
  while (lookup != nullptr && chain.next() != nullptr) {
    const std::optional<ScalarAdd> add = as_scalar_add(*chain.next(), chain.graph());
    if (!add) return;
    for (uint8_t& entry : lookup->table) entry = add->lookup.table[entry];
    chain.take_next();
  }
}

}  // namespace

Graph extend_tables(Graph graph) { return Chain::fuse_each(std::move(graph), take_scalar_adds); }

Graph tabulate_adds_beside_convolutions(Graph graph) {
  std::vector<bool> is_beside(graph.values().size());
  for (const Node& node : graph.nodes()) {
    if (!std::holds_alternative<QuantizedConvolution>(node.operation)) continue;
    is_beside[node.inputs.front()] = is_beside[node.output] = true;
  }
  graph.rebuild([&](Node node) {
    if (const auto add = as_scalar_add(node, graph);
        add && (is_beside[add->argument] || is_beside[node.output])) {
      node.operation = add->lookup;
      node.inputs = {add->argument};
    }
    graph.put_back(std::move(node));
  });
  return graph;
}

}  // namespace vtakit
