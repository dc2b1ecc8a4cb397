// Measures the error of the model's cycle counts against the RTL, and checks every value meanwhile.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "support/cycle_errors.hpp"
#include "support/fixtures.hpp"
#include "support/random_programs.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/runtime/model_file.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::test {
namespace {

struct Workloads {
  std::vector<std::string> programs;
  std::vector<std::string> models;
  uint64_t generated = 100;
  Config::Settings settings;
};

CycleErrors of_programs(const Workloads& workloads, const Config::Settings& settings) {
  CycleErrors errors;
  for (const std::string& folder : workloads.programs) {
    const Program program = read_program(folder, std::nullopt, settings);
    Cosimulation cosim(program.config);
    errors.watch(cosim);
    cosim.run(program);
  }
  return errors;
}

CycleErrors of_networks(const Workloads& workloads, const Config::Settings& settings) {
  CycleErrors errors;
  Cosimulation cosim(Config().with(settings));
  errors.watch(cosim);
  Random random(1);
  for (const std::string& file : workloads.models) {
    CompiledNetwork network(load_model(file), cosim.config());
    std::vector<AnyTensor> inputs;
    for (const ValueId input : network.graph().inputs()) {
      inputs.push_back(zeros(network.graph()[input].type, network.graph()[input].shape));
      // Timing does not depend on values, but the comparison of results gains from them.
      if (auto* bytes = std::get_if<Tensor<int8_t>>(&inputs.back())) {
        *bytes = random.tensor(bytes->shape);
      }
    }
    network.run(cosim, inputs);
  }
  return errors;
}

CycleErrors of_generated(const Workloads& workloads, const Config::Settings& settings) {
  CycleErrors errors;
  Cosimulation cosim(Config().with(settings));
  errors.watch(cosim);
  for (uint64_t seed = 0; seed < workloads.generated; ++seed) {
    cosim.run(random_program(cosim.config(), seed));
  }
  return errors;
}

/// Tells whether every launch was exact.
bool calibrate(const Workloads& workloads) {
  bool all_exact = true;
  fmt::print(
      "| Workload | Bus | Latency | Launches | Exact | Mean error | Worst error | Worst, cycles "
      "|\n|---|---|---|---|---|---|---|---|\n");
  for (const auto& [name, measure] : {std::pair{"programs", &of_programs},
                                      {"networks", &of_networks},
                                      {"generated", &of_generated}}) {
    for (const int log_bus_width : {6, 7}) {
      for (const int latency : {8, 24, 100}) {
        Config::Settings settings = workloads.settings;
        settings.push_back(fmt::format("LOG_BUS_WIDTH={}", log_bus_width));
        settings.push_back(fmt::format("DRAM_LATENCY={}", latency));
        const CycleErrors errors = measure(workloads, settings);
        if (errors.launches == 0) continue;
        all_exact &= errors.all_exact();
        fmt::print("| {} | {} | {} | {} | {} | {:.4f}% | {:.4f}% | {} |\n", name,
                   1 << log_bus_width, latency, errors.launches, errors.exact, 100 * errors.mean(),
                   100 * errors.worst, errors.worst_cycles);
        std::fflush(stdout);
      }
    }
  }
  return all_exact;
}

}  // namespace
}  // namespace vtakit::test

int main(int argc, char** argv) try {
  CLI::App app("Compares the model's cycles with the RTL's, at three latencies on both buses.");
  vtakit::test::Workloads workloads;
  app.add_option("--programs", workloads.programs, "Program folders");
  app.add_option("--models", workloads.models, "TFLite files, lowered for the default config");
  app.add_option("--generated", workloads.generated, "How many programs to generate")
      ->capture_default_str();
  app.add_option("--set", workloads.settings, "KEY=VALUE for every workload, such as ISA=vtax");
  CLI11_PARSE(app, argc, argv);
  return vtakit::test::calibrate(workloads) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
