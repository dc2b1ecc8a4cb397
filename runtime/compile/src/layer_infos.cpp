#include "layer_infos.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "print/window_text.hpp"

namespace vtakit::compiler {
namespace {

std::string shape_text(const Graph& graph, const Node& node) {
  const Overloaded window_of{
      [](const QuantizedConvolution& op) { return window_text(op.layer.shape()); },
      [](const FloatConvolution& layer) { return window_text(layer.shape()); },
      [](const Pool& pool) { return window_text(pool.window); },
      [](const auto& /*other*/) { return std::string(); }};
  constexpr std::size_t most_inputs = 4;
  std::vector<std::string> inputs;
  for (const ValueId input :
       std::span(node.inputs).first(std::min(node.inputs.size(), most_inputs))) {
    inputs.push_back(to_string(graph[input].shape));
  }
  if (node.inputs.size() > most_inputs) inputs.emplace_back("...");
  const Shape& output = graph[node.output].shape;
  // A dense layer is a convolution too, but not to its user.
  const std::string window = output.size() == 4 ? std::visit(window_of, node.operation) : "";
  return fmt::format("{}{}{} to {}", window, window.empty() ? "" : ": ", fmt::join(inputs, ", "),
                     to_string(output));
}

}  // namespace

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
                      .host_reason = reason.value_or(""),
                      .shape = shape_text(graph, node)});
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
