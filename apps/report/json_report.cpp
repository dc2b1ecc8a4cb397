#include "common/figures_json.hpp"
#include "report/estimates.hpp"

namespace vtakit::apps {
namespace {

Json layer_json(const LayerInfo& layer, const LayerStatistics& figures,
                const std::optional<Utilisation>& use, const Report& report) {
  const int64_t samples = report.samples;
  Json object{{"name", layer.name},
              {"op", layer.op},
              {"where", layer.on_device ? "device" : "host"},
              {"launch", or_null(layer.launch)},
              {"macs", layer.macs * samples},
              {"skipped_macs", layer.skipped_macs * samples}};
  add_work(object, figures.work, figures.cycles);
  // The bytes that stand beside the cycles are those that moved in them.
  object.update({{"bytes_loaded", figures.concurrent.bytes_loaded},
                 {"bytes_stored", figures.concurrent.bytes_stored},
                 {"own_bytes_loaded", figures.work.bytes_loaded},
                 {"own_bytes_stored", figures.work.bytes_stored},
                 {"use", json_of(use)}});
  if (!layer.shape.empty()) object["shape"] = layer.shape;
  if (layer.plan) {
    object["tiling"] = to_string(layer.plan->tiling);
    object["estimated_cycles"] = layer.plan->estimated_cycles * report.passes();
  }
  return object;
}

void add_layers(Json& object, const Report& report, const Utilisations& use,
                const std::optional<Estimates>& estimated) {
  int64_t total_macs = 0;
  Json layers = Json::array();
  for (std::size_t i = 0; i < report.statistics.layers.size(); ++i) {
    total_macs += report.layers[i].macs * report.samples;
    layers.push_back(
        layer_json(report.layers[i], report.statistics.layers[i], use.layers[i], report));
    layers.back()["limit"] = or_null(report.limit_of(i));
    if (estimated) layers.back()["energy"] = json_of(estimated->layers[i]);
  }
  object["macs"] = total_macs;
  object["layers"] = std::move(layers);
}

Json mismatch_of(const Divergence& divergence) {
  Json object{{"launch", divergence.launch},
              {"instruction", divergence.instruction},
              {"layer", divergence.layer},
              {"cycle", divergence.cycle},
              {"message", divergence.message}};
  if (const auto& value = divergence.value) {
    object.update({{"buffer", name_of(value->buffer)},
                   {"entry", value->entry},
                   {"lane", value->lane},
                   {"address", or_null(value->address)},
                   {"rtl", value->rtl},
                   {"model", value->model}});
  }
  return object;
}

}  // namespace

std::string to_json(const Report& report, bool lists_layers) {
  if (report.differences) return to_json(*report.differences, report.samples);
  Json object = json_of(report.statistics, report.config);
  const Placement placed = placement(report);
  const Utilisations use = utilisations(report);
  object.update({{"launches", placed.launches},
                 {"device_macs", placed.device_macs},
                 {"host_layers", placed.host_layers},
                 {"host_macs", placed.host_macs},
                 {"host_elements", placed.host_elements},
                 {"use", json_of(use.run)}});
  if (const auto cycles = report.statistics.cycles) {
    object["latency_seconds"] =
        latency_seconds(*cycles, report.statistics.launches, report.config) /
        static_cast<double>(report.passes());
  }
  if (report.compile_seconds) {
    object["compile_seconds"] = *report.compile_seconds;
    object["packing_seconds"] = report.statistics.packing_seconds;
    object["samples"] = report.samples;
    object["samples_at_once"] = report.samples_at_once;
    object["cycle_split"] = nullptr;
    if (const auto split = cycle_split(report)) {
      object["cycle_split"] = {{"gemm", split->gemm},
                               {"rescale", split->rescale},
                               {"other_alu", split->other_alu},
                               {"waiting", split->waiting}};
    }
  }
  const std::optional<Estimates> estimated = estimates(report);
  if (estimated && report.accesses) {
    object.update({{"technology", report.technology.name},
                   {"area", json_of(estimated->area)},
                   {"energy", json_of(estimated->energy)},
                   {"accesses", json_of(report.accesses->total, report.passes())}});
  }
  if (lists_layers && (report.compile_seconds || !report.layers.empty())) {
    add_layers(object, report, use, estimated);
  }
  if (report.matches) object["matches"] = *report.matches;
  if (report.cosim) {
    object["model_cycles"] = or_null(report.statistics.cycles);
    object["rtl_cycles"] = or_null(report.cosim->rtl_cycles);
  }
  if (report.divergence) object["mismatch"] = mismatch_of(*report.divergence);
  if (const auto& wrong = report.wrong_byte) {
    object["mismatch"] = {{"address", wrong->address},
                          {"found", wrong->found},
                          {"expected", wrong->expected},
                          {"instruction", or_null(wrong->instruction)}};
  }
  object["faults"] = json_of(report.faults);
  object["warnings"] = json_of(report.warnings);
  return text_of(object, 2) + '\n';
}

}  // namespace vtakit::apps
