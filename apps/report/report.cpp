// The figures that follow from a report, for the text, the JSON and the page alike.

#include "report/report.hpp"

#include <algorithm>

namespace vtakit::apps {

std::vector<LayerInfo> layers_of(const Program& program) {
  std::vector<LayerInfo> layers;
  layers.reserve(program.layers.size());
  for (const Layer& layer : program.layers) {
    layers.push_back({.name = layer.name, .op = layer.op, .macs = layer.macs, .launch = 0});
  }
  return layers;
}

std::vector<PageLayer> page_layers(const Report& report) {
  std::vector<PageLayer> layers;
  if (!report.compile_seconds) return layers;
  for (const LayerInfo& layer : report.layers) {
    const bool absorbed = layer.on_device && !layer.launch;
    if (absorbed) continue;
    layers.push_back(
        {layer.name, layer.op, layer.on_device, layer.macs, layer.skipped_macs, layer.elements});
  }
  return layers;
}

Placement placement(const Report& report) {
  Placement sum{.launches = report.statistics.launches / report.samples};
  for (const LayerInfo& layer : report.layers) {
    if (layer.on_device) {
      sum.device_macs += layer.macs;
    } else {
      ++sum.host_layers;
      sum.host_macs += layer.macs;
      sum.host_elements += layer.elements;
    }
  }
  return sum;
}

Utilisations utilisations(const Report& report) {
  const Statistics& statistics = report.statistics;
  const bool knows_macs = report.compile_seconds || placement(report).device_macs > 0;
  const auto over = [&](const LayerStatistics& span, int64_t macs) {
    return utilisation_of(span, knows_macs ? std::optional(macs) : std::nullopt, report.config);
  };

  Utilisations use;
  int64_t all_macs = 0;
  for (std::size_t i = 0; const LayerStatistics& figures : statistics.layers) {
    const LayerInfo& layer = report.layers[i++];
    // A host layer has no steps, and so none of its MACs count.
    const int64_t macs = macs_within(
        figures.work, (layer.macs - layer.skipped_macs) * report.samples, report.config);
    use.layers.push_back(over(figures, macs));
    all_macs += macs;
  }
  use.run = over({statistics.work, statistics.cycles, statistics.work}, all_macs);
  return use;
}

std::optional<CycleSplit> cycle_split(const Report& report) {
  if (!report.compile_seconds || !report.statistics.cycles) return std::nullopt;
  CycleSplit split{.gemm = report.statistics.work.gemm_steps};
  for (const LayerInfo& layer : report.layers) {
    split.rescale += layer.alu_cycles.rescale * report.samples;
    split.other_alu += layer.alu_cycles.other * report.samples;
  }
  split.waiting = *report.statistics.cycles - split.gemm - split.rescale - split.other_alu;
  return split;
}

}  // namespace vtakit::apps
