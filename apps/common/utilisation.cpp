#include "common/utilisation.hpp"

#include <algorithm>

namespace vtakit::apps {
namespace {

/// The bytes that reads, or writes, could have moved in `cycles`.
double transfer_capacity(const Work& done, int64_t cycles, const Config& config) {
  const auto of_bus = static_cast<double>(cycles * config.bus_bytes());
  const double of_memory =
      static_cast<double>(cycles) * config.timing().dram_mbps / config.clock_mhz();
  if (of_memory == 0 || of_memory >= of_bus) return of_bus;
  // A burst's beats come together after its wait, so a short layer can get more than the cap.
  return std::max(of_memory, static_cast<double>(done.bytes_loaded + done.bytes_stored));
}

}  // namespace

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
  const double capacity = transfer_capacity(done, cycles, config);
  Utilisation use{.gemm = share(done.gemm_steps, cycles),
                  .alu = share(done.alu_steps, cycles),
                  .read_bus = static_cast<double>(done.bytes_loaded) / capacity,
                  .write_bus = static_cast<double>(done.bytes_stored) / capacity};
  if (macs) {
    const double multipliers_at_work = share(macs_within(layer.work, *macs, config),
                                             layer.work.gemm_steps * config.macs_per_step());
    use.macs = use.gemm * multipliers_at_work;
  }
  return use;
}

}  // namespace vtakit::apps
