#include <algorithm>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "files/model_inputs.hpp"
#include "invocation.hpp"
#include "model_setup.hpp"
#include "sample_runner.hpp"
#include "vtakit/base/stopwatch.hpp"

namespace vtakit::apps {
namespace {

struct LoadedModel {
  Graph graph;
  /// None if only the figures are wanted.
  std::vector<Samples> inputs;
};

LoadedModel load(const RunOptions& options, bool needs_inputs) {
  const std::vector<NamedArray> arrays = load_arrays(options.inputs);
  LoadedModel loaded{load_model(options.model, import_options_for(arrays, options.import))};
  if (arrays.empty() && !needs_inputs) return loaded;
  check_count(loaded.graph, loaded.graph.inputs(), arrays.size(), "-i");
  loaded.inputs = samples_for(loaded.graph, arrays);
  for (const std::string& text : warnings_about(loaded.graph, arrays)) spdlog::warn("{}", text);
  return loaded;
}

int64_t job_count(const Invocation& invocation, std::optional<int64_t> wanted) {
  if (invocation.allows_jobs()) return wanted.value_or(available_cores());
  if (wanted > 1) {
    spdlog::warn(
        "one job only: a driver, a dump, a trace, a report, waves or stalls need all samples in "
        "turn");
  }
  return 1;
}

template <class T>
std::string summary_of(std::span<const T> values, const Quantization& quantization) {
  constexpr int64_t shown_values = 12;
  const auto largest = std::ranges::max_element(values);
  const auto shown = values.first(std::min(std::ssize(values), shown_values));
  const double real =
      quantization.scale * (static_cast<double>(*largest) - quantization.zero_point);
  return fmt::format(fmt::runtime(std::is_integral_v<T> ? "top index {} ({:.4g}) of [{}{}]"
                                                        : "top index {} ({:.4g}) of [{:.4g}{}]"),
                     largest - values.begin(), real, fmt::join(shown, " "),
                     shown.size() < values.size() ? " ..." : "");
}

void print_result(const Value& output, const AnyTensor& stacked, int64_t samples) {
  constexpr int64_t shown_samples = 10;
  const auto& quantization = output.quantization;
  fmt::print("Output {}: {} {}{}\n", port_name(output), to_string(output.shape),
             name_of(output.type),
             quantization ? fmt::format(", scale {:.6g}, zero point {}", quantization->scale,
                                        quantization->zero_point)
                          : "");
  const int64_t size = element_count(output.shape);
  for (int64_t sample = 0; sample < std::min(samples, shown_samples); ++sample) {
    const auto summary = [&](const auto& typed) {
      return summary_of(std::span(typed.values).subspan(sample * size, size),
                        quantization.value_or(Quantization{}));
    };
    fmt::print("  {}{}\n", samples > 1 ? fmt::format("sample {}: ", sample) : "",
               std::visit(summary, stacked));
  }
  if (samples > shown_samples) fmt::print("  and {} more samples\n", samples - shown_samples);
  fmt::print("\n");
}

}  // namespace

ExitStatus run_command(Invocation& invocation, const RunOptions& options) {
  Report& report = invocation.report;
  const Config config = invocation.config();
  if (!options.outputs.empty() && options.inputs.empty()) throw InputError("-o needs -i");
  auto [imported, inputs] = load(options, report.cosim.has_value());
  if (!options.outputs.empty()) {
    check_count(imported, imported.outputs(), options.outputs.size(), "-o");
  }
  for (std::size_t i = 0; i < options.outputs.size(); ++i) {
    invocation.claim(options.outputs[i], i == 0 ? "-o" : fmt::format("-o number {}", i + 1));
  }
  Backend& backend = invocation.open_backend(config);
  if (!options.outputs.empty()) invocation.require_values("-o");
  invocation.find_limits();

  imported = with_tilings(std::move(imported), backend.config(), options.tilings);
  const Stopwatch stopwatch;
  CompiledNetwork network(std::move(imported), backend.config());
  report.compile_seconds = stopwatch.seconds();
  report.describe(network, inputs.empty() ? network.samples_at_once() : inputs.front().count());
  log_placement(report.layers);
  invocation.expect_launches(report.passes() * std::ssize(network.programs()));
  if (inputs.empty()) {
    network.run_launches(backend);
    report.statistics = network.statistics();
    return success;
  }

  const Graph& graph = network.graph();
  const auto [outputs, statistics] =
      run_samples(network, backend, inputs, job_count(invocation, options.jobs));
  report.statistics = statistics;
  if (!backend.computes_values()) return success;

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    print_result(graph[graph.outputs()[i]], outputs[i], report.samples);
    if (!options.outputs.empty()) {
      invocation.files.write(options.outputs[i], to_npy(outputs[i]));
    }
  }
  return success;
}

}  // namespace vtakit::apps
