// The figures that follow from a report, for the text, the JSON and the page alike.

#include "report/report.hpp"

#include <algorithm>

#include "report/estimates.hpp"

namespace vtakit::apps {

void Report::describe(const CompiledNetwork& network, int64_t sample_count) {
  layers = network.layers();
  samples = sample_count;
  samples_at_once = network.samples_at_once();
  ProgramAccesses& all = accesses.emplace();
  all.layers.resize(layers.size());
  for (int64_t launch = 0; const Program* program : network.programs()) {
    const ProgramAccesses counts = count_accesses(*program);
    all.total += counts.total;
    for (std::size_t i = 0; const std::size_t layer : network.layers_in(launch++)) {
      all.layers[layer] += counts.layers[i++];
    }
  }
}

void Report::describe(const Program& program) {
  for (const Layer& layer : program.layers) {
    layers.push_back({.name = layer.name, .op = layer.op, .macs = layer.macs, .launch = 0});
  }
  accesses = count_accesses(program);
}

std::optional<std::string_view> Report::limit_of(std::size_t layer) const {
  const std::optional<Activity> limit = layer < limits.size() ? limits[layer] : std::nullopt;
  return limit ? std::optional(name_of(*limit)) : std::nullopt;
}

PageSubject page_subject(const Report& report) {
  const int64_t samples = std::min(report.samples, report.samples_at_once);
  const std::optional<Estimates> estimated = estimates(report);
  PageSubject subject{.samples = samples};
  Json joules = Json::array();
  for (std::size_t i = 0; i < report.layers.size(); ++i) {
    const LayerInfo& layer = report.layers[i];
    const bool absorbed = layer.on_device && !layer.launch;
    if (absorbed) continue;
    if (estimated && layer.on_device) joules.push_back(or_null(estimated->layers[i].joules()));
    if (!report.compile_seconds) continue;
    subject.network.push_back({layer.name, layer.op, layer.on_device, samples * layer.macs,
                               samples * layer.skipped_macs, samples * layer.elements,
                               layer.shape});
  }
  if (estimated) {
    subject.estimates = text_of({{"technology", report.technology.name},
                                 {"area", json_of(estimated->area)},
                                 {"energy", json_of(estimated->energy)},
                                 {"layers", joules}});
  }
  return subject;
}

Placement placement(const Report& report) {
  Placement sum{.launches = report.statistics.launches / report.passes()};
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
    split.rescale += layer.alu_cycles.rescale * report.passes();
    split.other_alu += layer.alu_cycles.other * report.passes();
  }
  split.waiting = *report.statistics.cycles - split.gemm - split.rescale - split.other_alu;
  return split;
}

}  // namespace vtakit::apps
