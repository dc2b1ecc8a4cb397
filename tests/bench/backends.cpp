// Runs program folders on every back end and kernel set, and on a driver library as the peer.

#include <algorithm>
#include <limits>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "vtakit/hw/rtl.hpp"
#include "vtakit/isa/program_folder.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit {
namespace {

namespace fs = std::filesystem;

struct Contender {
  std::string label;
  std::string backend;
  KernelSet kernels;
  /// Of the RTL's core, where that is not the program's.
  std::optional<std::string> isa;
  double total_seconds = 0;
};

struct Options {
  std::vector<std::string> folders;
  std::string driver;
  std::optional<std::string> kernels;
  int repeats = 7;
  bool rtl = false;
  bool json = false;
};

std::vector<Contender> contenders(const Options& options) {
  const std::string& driver = options.driver;
  std::vector<Contender> all;
  if (!driver.empty()) all.push_back({"driver", "driver:" + driver, default_kernel_set()});
  all.push_back({"timing", "timing", default_kernel_set()});
  const std::vector<KernelSet> sets =
      options.kernels ? std::vector{parse_kernel_set(*options.kernels)} : supported_kernel_sets();
  for (const char* backend : {"model", "fast"}) {
    for (const KernelSet kernels : sets) {
      if (kernels == KernelSet::reference) continue;
      all.push_back({fmt::format("{}/{}", backend, name_of(kernels)), backend, kernels});
    }
  }
  if (options.rtl) {
    all.push_back({"rtl", "rtl", default_kernel_set()});
    all.push_back({"rtl/vtax", "rtl", default_kernel_set(), "vtax"});
  }
  return all;
}

/// The best time of each contender. They take turns, so that a noisy moment hits all alike.
std::vector<double> measure(const fs::path& folder, const std::vector<Contender>& all,
                            int repeats) {
  const Program program = read_program(folder);
  const Bytes expected = read_file(folder / "expected.bin", max_memory_bytes);
  std::vector<std::unique_ptr<Backend>> backends;
  backends.reserve(all.size());
  for (const Contender& each : all) {
    const Config config = each.isa ? program.config.with({"ISA=" + *each.isa}) : program.config;
    backends.push_back(each.backend == "rtl" ? make_rtl_backend(config)
                                             : make_backend(each.backend, config, each.kernels));
  }

  std::vector<double> best(all.size(), std::numeric_limits<double>::infinity());
  for (int repeat = 0; repeat < repeats; ++repeat) {
    std::optional<int64_t> cycles;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const RunResult result = backends[i]->run(program);
      if (!cycles) cycles = result.statistics.cycles;
      if ((backends[i]->computes_values() && result.memory != expected) ||
          (backends[i]->counts_cycles() && !all[i].isa && result.statistics.cycles != cycles)) {
        throw std::runtime_error(fmt::format("{} is wrong on {}", all[i].label, folder.string()));
      }
      best[i] = std::min(best[i], result.statistics.run_seconds);
    }
  }
  return best;
}

void print_json(const std::vector<Contender>& all) {
  std::vector<std::string> members;
  members.reserve(all.size());
  for (const Contender& each : all) {
    members.push_back(fmt::format("\"{}\": {}", each.label, each.total_seconds));
  }
  fmt::print("{{{}}}\n", fmt::join(members, ", "));
}

void run_benchmark(const Options& options) {
  std::vector<Contender> all = contenders(options);
  const auto print_row = [&](std::string_view title, auto cell) {
    if (options.json) return;
    fmt::print("{:<22}", title);
    for (std::size_t i = 0; i < all.size(); ++i) {
      fmt::print("  {:>{}}", cell(i), std::max<std::size_t>(all[i].label.size(), 8));
    }
    fmt::print("\n");
  };
  const auto milliseconds = [](double seconds) { return fmt::format("{:.2f}", 1e3 * seconds); };

  print_row("milliseconds", [&](std::size_t i) { return all[i].label; });
  for (const std::string& folder : options.folders) {
    const std::vector<double> best = measure(folder, all, options.repeats);
    for (std::size_t i = 0; i < all.size(); ++i) all[i].total_seconds += best[i];
    print_row(fs::canonical(folder).filename().string(),
              [&](std::size_t i) { return milliseconds(best[i]); });
  }
  print_row("total", [&](std::size_t i) { return milliseconds(all[i].total_seconds); });
  if (options.json) print_json(all);
  if (options.driver.empty()) return;
  print_row("speed over driver", [&](std::size_t i) {
    const double speed = all.front().total_seconds / all[i].total_seconds;
    return speed < 0.5 ? fmt::format("1/{:.3g}", 1 / speed) : fmt::format("{:.3g}x", speed);
  });
}

}  // namespace
}  // namespace vtakit

int main(int argc, char** argv) try {
  CLI::App app("Times programs on each back end, and checks every result.");
  vtakit::Options options;
  auto& [folders, driver, kernels, repeats, rtl, json] = options;
  app.add_option("programs", folders, "Program folders, each with expected.bin")->required();
  app.add_option("--driver", driver, "A library with VTA's C driver interface, to compare with");
  app.add_option("--kernels", kernels, "Only this set");
  app.add_option("--repeats", repeats, "The best of these counts")->check(CLI::PositiveNumber);
  app.add_flag("--rtl", rtl, "Time the RTL too, and that of vtax on the same programs");
  app.add_flag("--json", json, "Print only the total seconds of each, as JSON");
  CLI11_PARSE(app, argc, argv);
  vtakit::run_benchmark(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
