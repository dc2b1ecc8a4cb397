// Co-simulates generated programs until one differs, or saves them as program folders.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "support/random_programs.hpp"
#include "vtakit/hw/cosim.hpp"
#include "vtakit/isa/program_folder.hpp"

namespace vtakit::test {
namespace {

struct Options {
  std::string config;
  Config::Settings settings;
  std::string library;
  std::string save;
  uint32_t first = 0;
  uint32_t count = 1000;
};

/// Each program has a fresh core, so that its seed alone repeats a failure. Every other one is
/// stalled, and the latencies take turns.
bool passes(const Config& config, const Options& options, uint32_t seed) {
  constexpr std::array latencies{24, 1, 100};
  RtlOptions rtl{.start_seed = seed};
  if (!options.library.empty()) rtl.library = options.library;
  if (seed % 2 == 1) rtl.stall_seed = seed;
  try {
    Cosimulation(
        config.with({fmt::format("DRAM_LATENCY={}", latencies.at(seed % latencies.size()))}), rtl)
        .run(random_program(config, seed));
  } catch (const Mismatch& mismatch) {
    fmt::print("seed {}: MISMATCH at {}\n", seed, mismatch.what());
    return false;
  }
  return true;
}

int soak(const Options& options) {
  const Config config = options.config.empty() ? Config().with(options.settings)
                                               : Config::load(options.config, options.settings);
  OutputFiles files;
  for (uint32_t seed = options.first; seed - options.first < options.count; ++seed) {
    if (!options.save.empty()) {
      write_program(random_program(config, seed), fmt::format("{}/{:04}", options.save, seed),
                    files);
      files.commit();
    } else if (!passes(config, options, seed)) {
      return 1;
    }
  }
  fmt::print("{} programs {}\n", options.count,
             options.save.empty() ? "without a mismatch" : "saved");
  return 0;
}

}  // namespace
}  // namespace vtakit::test

int main(int argc, char** argv) try {
  CLI::App app("Runs generated programs on the RTL and the model, in lock step.");
  vtakit::test::Options options;
  app.add_option("--config", options.config, "A vta_config.json");
  app.add_option("--set", options.settings, "KEY=VALUE");
  app.add_option("--library", options.library,
                 "From vtakit build-rtl; by default vtakit's own core");
  app.add_option("--first", options.first, "The first seed")->capture_default_str();
  app.add_option("--count", options.count, "How many programs")->capture_default_str();
  app.add_option("--save", options.save, "Write them into this folder instead");
  CLI11_PARSE(app, argc, argv);
  return vtakit::test::soak(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
