#include "common/utilisation.hpp"

#include <algorithm>

namespace vtakit::apps {

int64_t macs_within(const Work& work, int64_t stated, const Config& config) {
  return std::min(stated, work.gemm_steps * config.macs_per_step());
}

std::optional<Utilisation> utilisation_of(const LayerStatistics& layer, std::optional<int64_t> macs,
                                          const Config& config) {
  const int64_t cycles = layer.cycles.value_or(0);
  if (cycles <= 0) return std::nullopt;
  const auto share = [](int64_t part, int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
  };
  const Work& done = layer.concurrent;
  Utilisation use{.gemm = share(done.gemm_steps, cycles),
                  .alu = share(done.alu_steps, cycles),
                  .read_bus = share(done.bytes_loaded, cycles * config.bus_bytes()),
                  .write_bus = share(done.bytes_stored, cycles * config.bus_bytes())};
  if (macs) {
    const double multipliers_at_work = share(macs_within(layer.work, *macs, config),
                                             layer.work.gemm_steps * config.macs_per_step());
    use.macs = use.gemm * multipliers_at_work;
  }
  return use;
}

}  // namespace vtakit::apps
