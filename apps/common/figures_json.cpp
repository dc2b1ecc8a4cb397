#include "common/figures_json.hpp"

namespace vtakit::apps {
namespace {

Json modules_of(const PerModule<ModuleCycles>& split) {
  Json modules;
  for (const Module module : all_modules) {
    const ModuleCycles& cycles = split[module];
    modules[std::string(name_of(module))] = {{"busy", cycles.busy},
                                             {"token_wait", cycles.token_wait},
                                             {"memory_wait", cycles.memory_wait},
                                             {"idle", cycles.idle}};
  }
  return modules;
}

}  // namespace

void add_work(Json& object, const Work& work, std::optional<int64_t> cycles) {
  object["cycles"] = or_null(cycles);
  object["instructions"] = work.instructions;
  object["gemm_steps"] = work.gemm_steps;
  object["alu_steps"] = work.alu_steps;
  object["bytes_loaded"] = work.bytes_loaded;
  object["bytes_stored"] = work.bytes_stored;
}

Json json_of(const Totals& totals, const Config& config) {
  Json object;
  object["isa"] = config.isa();
  add_work(object, totals.work, totals.cycles);
  object["clock_mhz"] = config.clock_mhz();
  object["device_seconds"] =
      totals.cycles ? Json(static_cast<double>(*totals.cycles) / (1e6 * config.clock_mhz()))
                    : Json();
  object["latency_seconds"] =
      totals.cycles ? Json(latency_seconds(*totals.cycles, totals.launches, config)) : Json();
  object["modules"] = totals.modules ? modules_of(*totals.modules) : Json();
  object["run_seconds"] = totals.run_seconds;
  return object;
}

Json json_of(const std::optional<Utilisation>& use) {
  if (!use) return nullptr;
  return {{"gemm", use->gemm},
          {"macs", or_null(use->macs)},
          {"alu", use->alu},
          {"read_bus", use->read_bus},
          {"write_bus", use->write_bus}};
}

Json json_of(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back({{"kind", name_of(finding.kind)},
                    {"instructions", finding.instructions},
                    {"message", finding.message}});
  }
  return list;
}

}  // namespace vtakit::apps
