#include "report/estimates.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "report/table.hpp"

namespace vtakit::apps {
namespace {

/// As in ": 61.0% wgt, 39.0% acc": the largest first, without the smallest.
std::string shares_of(Components components, double whole) {
  constexpr double least_named = 0.005;
  std::ranges::stable_sort(components, std::greater(), &Component::second);
  std::string text;
  for (const char* separator = ": "; const auto& [name, part] : components) {
    if (part <= least_named * whole) break;
    text += fmt::format("{}{} {}", std::exchange(separator, ", "), percent(part / whole), name);
  }
  return text;
}

}  // namespace

std::optional<Estimates> estimates(const Report& report) {
  const Statistics& statistics = report.statistics;
  if (!report.accesses || statistics.layers.size() != report.layers.size()) return std::nullopt;
  const EnergyModel model(report.config, report.technology);
  const auto energy_of = [&](Accesses accesses, std::optional<int64_t> cycles, int64_t launches) {
    accesses.visit([&](const std::string& /*name*/, int64_t& count) { count *= report.passes(); });
    std::optional<double> seconds;
    if (cycles) seconds = latency_seconds(*cycles, launches, report.config);
    return model(accesses, seconds, report.samples);
  };
  Estimates all{estimate_area(report.config, report.technology),
                energy_of(report.accesses->total, statistics.cycles, statistics.launches)};
  // The core leaks while the host starts a launch, too. That goes to the launch's first layer.
  std::set<int64_t> begun;
  for (std::size_t i = 0; i < report.layers.size(); ++i) {
    const std::optional<int64_t> launch = report.layers[i].launch;
    const bool is_first = launch && begun.insert(*launch).second;
    all.layers.push_back(energy_of(report.accesses->layers[i], statistics.layers[i].cycles,
                                   is_first ? report.passes() : 0));
  }
  return all;
}

Json json_of(const Area& area) {
  Json object{{"mm2", area.mm2},
              {"luts", area.luts},
              {"flip_flops", area.flip_flops},
              {"dsps", area.dsps},
              {"brams", area.brams}};
  for (const auto& [name, mm2] : area.components) object["components"][name] = mm2;
  return object;
}

Json json_of(const Energy& energy) {
  Json object{{"joules", or_null(energy.joules())}};
  for (const auto& [name, joules] : energy.components()) object["components"][name] = joules;
  return object;
}

Json json_of(Accesses accesses, int64_t times) {
  Json object;
  accesses.visit([&](const std::string& name, int64_t count) { object[name] = count * times; });
  return object;
}

std::string to_text(const Area& area, const Technology& technology) {
  return fmt::format(
      "Estimated area: {:.2f} mm2 in {}; or {} LUTs, {} flip-flops, {} DSPs and {} block RAMs\n"
      "Of that area{}\n",
      area.mm2, printable(technology.name), fmt::group_digits(area.luts),
      fmt::group_digits(area.flip_flops), fmt::group_digits(area.dsps), area.brams,
      shares_of(area.components, area.mm2));
}

std::string to_text(const Energy& energy) {
  const std::optional<double> joules = energy.joules();
  if (!joules) return "";
  return fmt::format("Estimated energy: {:.4g} mJ{}\n", 1e3 * *joules,
                     shares_of(energy.components(), *joules));
}

}  // namespace vtakit::apps
