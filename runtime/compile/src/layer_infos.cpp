#include "layer_infos.hpp"

namespace vtakit::compiler {

std::vector<LayerInfo> layer_infos(const Graph& graph, const Placement& placement) {
  std::vector<LayerInfo> layers;
  layers.reserve(graph.nodes().size());
  for (const Node& node : graph.nodes()) {
    const std::optional<std::string>& reason = placement.host_reasons[layers.size()];
    layers.push_back({.name = node.name,
                      .op = node.op,
                      .on_device = !reason,
                      .macs = node.macs,
                      .elements = element_count(graph[node.output].shape),
                      .host_reason = reason.value_or("")});
  }
  return layers;
}

void note_tilings(std::vector<LayerInfo>& layers, const TiledLaunch& launch, int64_t number) {
  for (const TiledLayer& tiled : launch.layers) {
    LayerInfo& layer = layers[tiled.node];
    layer.plan = tiled.plan;
    layer.alu_cycles = tiled.alu_cycles;
    layer.skipped_macs = tiled.skipped_macs;
    layer.launch = number;
  }
}

}  // namespace vtakit::compiler
