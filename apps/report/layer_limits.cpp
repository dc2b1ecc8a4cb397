#include "report/layer_limits.hpp"

namespace vtakit::apps {

void LayerLimits::add_to(Report& report) const {
  const auto& launches = profiler_.launches();
  std::vector<std::size_t> seen(launches.size());
  for (const LayerInfo& layer : report.layers) {
    std::optional<Activity>& limit = report.limits.emplace_back();
    if (!layer.launch || *layer.launch >= std::ssize(launches)) continue;
    const LayerProfile& profile = launches[*layer.launch]->layers.at(seen[*layer.launch]++);
    if (profile.period.cycles() > 0) limit = profile.limit();
  }
}

}  // namespace vtakit::apps
