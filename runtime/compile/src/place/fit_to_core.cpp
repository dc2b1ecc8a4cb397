#include "vtakit/runtime/fit_to_core.hpp"

#include <utility>

#include "passes/passes.hpp"

namespace vtakit {

Graph fit_to_core(Graph graph, const Config& config) {
  if (config.core().features.extended) return tabulate_scalar_adds(std::move(graph));
  if (config.core().features.mul) return graph;
  graph.rebuild([&](Node node) {
    auto* convolution = std::get_if<QuantizedConvolution>(&node.operation);
    if (convolution != nullptr && std::holds_alternative<Rescale>(convolution->stage)) {
      Rescale rescale = std::get<Rescale>(std::exchange(convolution->stage, RawSums{}));
      const ValueId raw_sums =
          graph.add(std::move(node.operation), node.inputs, {node.name, node.op});
      node = {node.name, "RESCALE", std::move(rescale), {raw_sums}, node.output};
    }
    graph.put_back(std::move(node));
  });
  return graph;
}

}  // namespace vtakit
