// Any file is refused or imported. A small graph is also run, and must match the plain operators.

#include <algorithm>
#include <cstdlib>

#include "support/plain_operators.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit {
namespace {

bool is_quick(const Graph& graph) {
  constexpr int64_t budget = 200'000;
  int64_t work = 0;
  for (const Value& value : graph.values()) work += 10 * element_count(value.shape);
  for (const Node& node : graph.nodes()) {
    const auto* pool = std::get_if<Pool>(&node.operation);
    const int64_t taps = pool != nullptr ? 10 * pool->window.size.area() : 0;
    work += std::min(node.macs + taps * element_count(graph[node.output].shape), budget);
  }
  return work < budget;
}

/// Those sum in another order than the reference does, and any difference can then grow.
bool has_float_layer(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return std::holds_alternative<FloatConvolution>(node.operation);
  });
}

std::vector<AnyTensor> inputs_for(const Graph& graph) {
  std::vector<AnyTensor> inputs;
  for (const ValueId id : graph.inputs()) {
    std::visit(
        []<class T>(Tensor<T>& tensor) {
          for (unsigned i = 0; T & value : tensor.values) {
            value = static_cast<T>(static_cast<int8_t>(++i * 77));
          }
        },
        inputs.emplace_back(zeros(graph[id].type, graph[id].shape)));
  }
  return inputs;
}

}  // namespace
}  // namespace vtakit

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, std::size_t size) {
  using namespace vtakit;
  std::optional<CompiledNetwork> network;
  try {
    Graph graph = parse_model({data, size}, {.input_shapes = {{1, 3, 4, 5}}});
    if (!is_quick(graph)) return 0;
    network.emplace(std::move(graph));
  } catch (const InputError&) {
    return 0;
  }
  static const auto device = make_backend("fast");
  const std::vector<AnyTensor> inputs = inputs_for(network->graph());
  const auto same_bytes = [](const AnyTensor& a, const AnyTensor& b) {
    return std::ranges::equal(storage_of(a), storage_of(b));
  };
  const std::vector<AnyTensor> outputs = network->run(*device, inputs);
  if (has_float_layer(network->graph())) return 0;
  if (!std::ranges::equal(outputs, test::plain_run(network->graph(), inputs), same_bytes)) {
    std::abort();
  }
  return 0;
}
