// Fits a memory's timing and the cost of a launch to times that were measured on a Pynq board.
//
// Every program is timed on a grid of memories. For each memory, the launch's cost with the least
// mean relative error is a weighted median of what the device's time leaves unexplained. The fit
// is the memory whose error is then least. To show how far it can be trusted, each time is
// also predicted by a fit to all the others.

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <limits>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "vtakit/isa/program_folder.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit {
namespace {

namespace fs = std::filesystem;

struct Case {
  std::string name;
  Program program;
  double board_us = 0;
};

/// A memory, and the device's time for each case.
struct Trial {
  Config::Settings settings;
  std::vector<double> device_us;
};

struct Fit {
  const Trial* trial = nullptr;
  double launch_us = 0;

  double predict(std::size_t index) const { return trial->device_us[index] + launch_us; }
  std::string text() const {
    return fmt::format("{} LAUNCH_US={:.0f}", fmt::join(trial->settings, " "), launch_us);
  }
};

/// Those of the folders that have a time from a Pynq.
std::vector<Case> read_cases(const std::vector<fs::path>& folders) {
  std::vector<Case> cases;
  for (const fs::path& folder : folders) {
    const auto times = nlohmann::json::parse(std::ifstream(folder / "case.json"))
                           .value("tophub_board_seconds", nlohmann::json::object());
    for (const auto& [board, seconds] : times.items()) {
      if (!board.starts_with("pynq_")) continue;
      cases.push_back({fs::canonical(folder).filename(),
                       read_program(folder, std::nullopt, {"TARGET=pynq"}),
                       1e6 * seconds.get<double>()});
    }
  }
  if (cases.size() < 2) throw InputError("a fit needs at least two times from a Pynq");
  return cases;
}

Trial try_memory(const std::vector<Case>& cases, const Config::Settings& settings) {
  Trial trial{settings};
  const auto backend = make_backend("timing", cases.front().program.config.with(settings));
  for (const Case& each : cases) {
    const int64_t cycles = backend->run(each.program).statistics.cycles.value();
    trial.device_us.push_back(1e6 * latency_seconds(cycles, 0, backend->config()));
  }
  return trial;
}

/// Up to the rate of the bus. The latency stays, since it has been measured by itself.
std::vector<Trial> try_grid(const std::vector<Case>& cases) {
  std::vector<Trial> trials;
  for (int mbps = 200; mbps <= 800; mbps += 25) {
    for (int burst = 0; burst <= 1500; burst += 50) {
      trials.push_back(try_memory(
          cases, {fmt::format("DRAM_MBPS={}", mbps), fmt::format("DRAM_BURST_NS={}", burst)}));
    }
  }
  return trials;
}

double error_of(double predicted, const Case& measured) {
  return predicted / measured.board_us - 1;
}

Fit best_fit(const std::vector<Trial>& trials, const std::vector<Case>& cases,
             std::optional<std::size_t> left_out) {
  Fit best;
  double least_error = std::numeric_limits<double>::infinity();
  for (const Trial& trial : trials) {
    // A weighted median is one of the values.
    for (std::size_t exact = 0; exact < cases.size(); ++exact) {
      if (exact == left_out) continue;
      const Fit fit{&trial, std::max(cases[exact].board_us - trial.device_us[exact], 0.0)};
      double error = 0;
      for (std::size_t i = 0; i < cases.size(); ++i) {
        if (i != left_out) error += std::abs(error_of(fit.predict(i), cases[i]));
      }
      if (error >= least_error) continue;
      least_error = error;
      best = fit;
    }
  }
  return best;
}

void print_fit(const std::vector<Case>& cases) {
  const Config& shipped = cases.front().program.config;
  const Trial ideal = try_memory(cases, {"DRAM_MBPS=0", "DRAM_BURST_NS=0"});
  const Trial as_shipped = try_memory(cases, {});
  const std::vector<Trial> trials = try_grid(cases);

  fmt::print(
      "| Program | Board, µs | Ideal memory | `TARGET=pynq` | Fitted to the others | Their fit |\n"
      "|---|---|---|---|---|---|\n");
  std::array<double, 3> means{};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Fit others = best_fit(trials, cases, i);
    const std::array fits{Fit{&ideal}, Fit{&as_shipped, shipped.timing().launch_us}, others};
    std::array<double, 3> percents{};
    for (std::size_t column = 0; column < fits.size(); ++column) {
      percents[column] = 100 * error_of(fits[column].predict(i), cases[i]);
      means[column] += std::abs(percents[column]) / static_cast<double>(cases.size());
    }
    fmt::print("| {} | {:.0f} | {:+.1f}% | {} |\n", cases[i].name, cases[i].board_us,
               fmt::join(percents, "% | "), others.text());
  }
  fmt::print("| mean size of the error | | {:.1f}% | |\n\nFitted to all: {}\n",
             fmt::join(means, "% | "), best_fit(trials, cases, std::nullopt).text());
}

}  // namespace
}  // namespace vtakit

int main(int argc, char** argv) try {
  CLI::App app("Fits a memory's timing and the cost of a launch to a Pynq board's times.");
  std::vector<std::filesystem::path> folders;
  app.add_option("programs", folders, "Program folders, whose case.json has tophub_board_seconds")
      ->required();
  CLI11_PARSE(app, argc, argv);
  vtakit::print_fit(vtakit::read_cases(folders));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
