#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "report/estimates.hpp"
#include "report/table.hpp"

namespace vtakit::apps {
namespace {

constexpr const char* nothing_offloaded =
    "Nothing was offloaded: the device runs only int8 convolutions, dense layers, pools and sums.\n"
    "To quantise an ONNX model, use onnxruntime.quantization.quantize_static in the QDQ format.\n"
    "For TFLite, give the converter a representative_dataset and OpsSet.TFLITE_BUILTINS_INT8.\n"
    "The manual's quantising.md has both recipes, and `vtakit compare` shows what they lose.\n";

std::string grouped(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(int64_t count, const char* one, const char* many) {
  return fmt::format("{} {}", grouped(count), count == 1 ? one : many);
}

std::string layer_table(const Report& report, const Utilisations& use,
                        const std::optional<Estimates>& estimated) {
  std::vector<Row> rows{{"layer", "op", "where", "MACs", "cycles", "GEMM use", "MAC use",
                         "bytes in", "bytes out", "limit", "energy uJ"}};
  const auto add_device_row = [&](const std::string& name, const std::string& op, int64_t macs,
                                  const Work& work, std::optional<int64_t> cycles,
                                  const std::optional<Utilisation>& shares,
                                  std::optional<std::string_view> limit,
                                  std::optional<double> joules) {
    const auto each = [&](int64_t total) { return grouped(total / report.samples); };
    rows.push_back({name, op, "device", grouped(macs), cycles ? each(*cycles) : "-",
                    shares ? percent(shares->gemm) : "-",
                    shares && shares->macs ? percent(*shares->macs) : "-", each(work.bytes_loaded),
                    each(work.bytes_stored), std::string(limit.value_or("-")),
                    joules ? fmt::format("{:.2f}", 1e6 * *joules) : "-"});
  };
  const auto add_host_row = [&](const std::string& name, const std::string& op, int64_t macs) {
    rows.push_back({name, op, "host", macs > 0 ? grouped(macs) : "-"});
    rows.back().resize(rows.front().size(), "-");
  };

  const Statistics& statistics = report.statistics;
  for (std::size_t i = 0; i < report.layers.size(); ++i) {
    const LayerInfo& layer = report.layers[i];
    if (layer.on_device) {
      add_device_row(short_name(layer.name), printable(layer.op), layer.macs,
                     statistics.layers[i].concurrent, statistics.layers[i].cycles, use.layers[i],
                     report.limit_of(i), estimated ? estimated->layers[i].joules() : std::nullopt);
    } else {
      add_host_row(short_name(layer.name), printable(layer.op), layer.macs);
    }
  }
  const Placement placed = placement(report);
  if (placed.launches > 0) {
    add_device_row("total", "", placed.device_macs, statistics.work, statistics.cycles, use.run,
                   std::nullopt, estimated ? estimated->energy.joules() : std::nullopt);
  }
  if (placed.host_macs > 0) add_host_row("total", "", placed.host_macs);
  return table(rows, 3);
}

/// As in "65 LOGISTIC, 65 MUL": the most frequent first.
std::string host_operators(const std::vector<LayerInfo>& layers) {
  constexpr std::size_t most_named = 4;
  std::map<std::string, int64_t> counts;
  for (const LayerInfo& layer : layers) {
    if (!layer.on_device) ++counts[layer.op];
  }
  std::multimap<int64_t, std::string, std::greater<>> by_count;
  for (const auto& [op, count] : counts) by_count.emplace(count, op);
  std::vector<std::string> words;
  for (const auto& [count, op] : by_count) {
    words.push_back(fmt::format("{} {}", grouped(count), printable(op)));
  }
  if (words.size() > most_named) {
    words.resize(most_named);
    words.emplace_back("...");
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

/// Only a network has a host side that vtakit knows of.
std::string host_work(const Report& report) {
  if (!report.compile_seconds) return "";
  const Placement placed = placement(report);
  if (placed.host_layers == 0) return "Left on the host: no layer\n";
  return fmt::format("Left on the host{}: {} ({}), with {} MACs and {} output elements\n",
                     report.statistics.cycles ? ", and not in that time" : "",
                     counted(placed.host_layers, "layer", "layers"), host_operators(report.layers),
                     grouped(placed.host_macs), grouped(placed.host_elements));
}

std::string launch_cost(const Report& report) {
  const double launch_us = report.config.timing().launch_us;
  if (launch_us == 0) return "";
  const double seconds = latency_seconds(report.statistics.cycles.value_or(0),
                                         report.statistics.launches, report.config);
  return fmt::format("With the host's {} us for each launch, the latency is {:.4f} ms\n", launch_us,
                     1e3 * seconds / static_cast<double>(report.passes()));
}

std::string lane_use(const Report& report) {
  if (report.samples_at_once == 1) return "";
  return fmt::format("The batch lanes take {} samples at once: {} in {} of {} cycles\n",
                     grouped(report.samples_at_once), counted(report.samples, "sample", "samples"),
                     counted(report.passes(), "pass", "passes"),
                     grouped(report.statistics.cycles.value_or(0) / report.passes()));
}

/// What the device's cycles went to.
std::string cycle_shares(const Report& report, const std::optional<Utilisation>& use) {
  if (!use) return "";
  std::string text;
  if (const auto split = cycle_split(report)) {
    const int64_t cycles = report.statistics.cycles.value_or(0);
    text +=
        fmt::format("Of those: {} GEMM, {} rescaling, {} other ALU work, {} overhead and waits\n",
                    percent(split->gemm, cycles), percent(split->rescale, cycles),
                    percent(split->other_alu, cycles), percent(split->waiting, cycles));
  }
  if (use->macs) {
    text += fmt::format("The device's MACs are {} of its peak of {} a cycle\n", percent(*use->macs),
                        grouped(report.config.macs_per_step()));
  }
  return text;
}

std::string module_table(const PerModule<ModuleCycles>& modules, int64_t total) {
  std::vector<Row> rows{{"module", "busy", "token wait", "memory wait", "idle"}};
  for (const Module module : all_modules) {
    const auto& [busy, token_wait, memory_wait, idle] = modules[module];
    rows.push_back({std::string(name_of(module))});
    for (const int64_t cycles : {busy, token_wait, memory_wait, idle}) {
      rows.back().push_back(percent(cycles, total));
    }
  }
  return table(rows, 1);
}

std::string verdict(const CosimFigures& cosim, int64_t model_cycles) {
  const int64_t rtl_cycles = cosim.rtl_cycles.value_or(0);
  const double error = rtl_cycles > 0 ? static_cast<double>(model_cycles - rtl_cycles) /
                                            static_cast<double>(rtl_cycles)
                                      : 0;
  return fmt::format(
      "\nThe RTL and the model agree on {}.\nIn all: model {} cycles, RTL {} cycles, {}\n",
      cosim.lock_step ? "what every instruction wrote"
                      : "every STORE; the RTL has no observation port",
      grouped(model_cycles), grouped(rtl_cycles),
      cosim.stalled ? "with stalls" : fmt::format("error {:+.3f}%", 100 * error));
}

}  // namespace

std::string to_text(const Report& report) {
  if (report.differences) return to_text(*report.differences);
  const Utilisations use = utilisations(report);
  const std::optional<Estimates> estimated = estimates(report);
  if (report.compile_seconds && std::ranges::none_of(report.layers, &LayerInfo::on_device)) {
    return layer_table(report, use, estimated) + '\n' + nothing_offloaded;
  }
  const Work& work = report.statistics.work;
  const std::optional<int64_t> cycles = report.statistics.cycles;
  const auto each = [&](int64_t total) { return grouped(total / report.samples); };
  const char* scope = report.samples > 1 ? "Each sample: " : "";

  std::string text;
  if (!report.layers.empty()) text += layer_table(report, use, estimated) + '\n';
  if (const auto& modules = report.statistics.modules) {
    text += module_table(*modules, cycles.value_or(0)) + '\n';
  }
  text += fmt::format("{}{} instructions, {} GEMM steps, {} ALU steps, on {}\n", scope,
                      each(work.instructions), each(work.gemm_steps), each(work.alu_steps),
                      report.config.isa());
  const std::string launches = counted(placement(report).launches, "launch", "launches");
  if (!cycles) {
    return text + fmt::format("{}{}. This back end does not count cycles.\n", scope, launches) +
           host_work(report);
  }
  const double microseconds = static_cast<double>(*cycles) / static_cast<double>(report.samples) /
                              report.config.clock_mhz();
  text += fmt::format("{}{} cycles, {:.4f} ms at {} MHz, on the device alone, in {}\n", scope,
                      each(*cycles), microseconds / 1e3, report.config.clock_mhz(), launches);
  text +=
      lane_use(report) + cycle_shares(report, use.run) + launch_cost(report) + host_work(report);
  if (estimated) text += to_text(estimated->energy) + to_text(estimated->area, report.technology);
  return report.cosim ? text + verdict(*report.cosim, *cycles) : text;
}

}  // namespace vtakit::apps
