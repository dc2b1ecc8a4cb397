#include "model_setup.hpp"

#include <charconv>
#include <set>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "vtakit/runtime/fit_to_core.hpp"

namespace vtakit::apps {
namespace {

void force_tiling(Graph& graph, std::string_view text, std::set<std::size_t>& forced) {
  std::size_t layer = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), layer);
  if (error != std::errc() || end == text.end() || *end != ':') {
    throw InputError("it must begin with a layer's number and a colon, as in 3:filters=2");
  }
  if (!forced.insert(layer).second) {
    throw InputError(fmt::format("layer {} is given twice; join its keys with commas", layer));
  }
  graph.force_tiling(layer, parse_tiling({end + 1, text.end()}));
}

}  // namespace

Graph with_tilings(Graph graph, const Config& config, const std::vector<std::string>& tilings) {
  if (tilings.empty()) return graph;
  // Layers are numbered as the report has them, and fitting may add some.
  graph = fit_to_core(std::move(graph), config);
  with_context("--tiling", [&] {
    std::set<std::size_t> forced;
    for (const std::string& text : tilings) force_tiling(graph, text, forced);
  });
  return graph;
}

void log_placement(const std::vector<LayerInfo>& layers) {
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (const auto& plan = layers[i].plan) {
      spdlog::debug("layer {}, {}: {}, about {} cycles", i, describe(layers[i].op, layers[i].name),
                    to_string(plan->tiling), plan->estimated_cycles);
    } else if (!layers[i].on_device) {
      spdlog::debug("layer {}, {}: on the host; {}", i, describe(layers[i].op, layers[i].name),
                    layers[i].host_reason);
    }
  }
}

}  // namespace vtakit::apps
