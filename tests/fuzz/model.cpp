// Any file is refused or imported. A small graph is also run on both cores, and must match the
// plain operators.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "support/plain_operators.hpp"
#include "vtakit/base/files.hpp"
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
            const auto byte = static_cast<int8_t>(++i * 77);
            // Wide integers are most often indices.
            value = static_cast<T>(std::is_integral_v<T> && sizeof(T) > 1 ? byte & 1 : byte);
          }
        },
        inputs.emplace_back(zeros(graph[id].type, graph[id].shape)));
  }
  return inputs;
}

/// None if the inputs are refused, as an index beyond its axis is.
template <class Run>
std::optional<std::vector<Bytes>> outputs_of(Run run) {
  try {
    std::vector<Bytes> outputs;
    for (const AnyTensor& output : run()) {
      const auto bytes = bytes_of(storage_of(output));
      outputs.emplace_back(bytes.begin(), bytes.end());
    }
    return outputs;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

struct Core {
  Config config;
  std::unique_ptr<Backend> device = make_backend("fast", config);
};

void check_on(const Core& core, const Graph& graph) {
  std::optional<CompiledNetwork> network;
  try {
    network.emplace(graph, core.config);
  } catch (const InputError&) {
    return;
  }
  const std::vector<AnyTensor> inputs = inputs_for(graph);
  const auto outputs = outputs_of([&] { return network->run(*core.device, inputs); });
  if (has_float_layer(graph)) return;
  if (outputs != outputs_of([&] { return test::plain_run(graph, inputs); })) std::abort();
}

}  // namespace
}  // namespace vtakit

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, std::size_t size) {
  using namespace vtakit;
  Graph graph;
  try {
    graph = parse_model({data, size}, {.input_shapes = {{1, 3, 4, 5}}});
  } catch (const InputError&) {
    return 0;
  }
  if (!is_quick(graph)) return 0;
  static const std::array cores{Core{}, Core{Config().with({"ISA=vtax"})}};
  for (const Core& core : cores) check_on(core, graph);
  return 0;
}
