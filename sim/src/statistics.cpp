#include "vtakit/sim/statistics.hpp"

#include "vtakit/isa/footprint.hpp"

namespace vtakit {

Work& Work::operator+=(const Work& other) {
  instructions += other.instructions;
  gemm_steps += other.gemm_steps;
  alu_steps += other.alu_steps;
  bytes_loaded += other.bytes_loaded;
  bytes_stored += other.bytes_stored;
  return *this;
}

Work& Work::operator-=(const Work& other) {
  instructions -= other.instructions;
  gemm_steps -= other.gemm_steps;
  alu_steps -= other.alu_steps;
  bytes_loaded -= other.bytes_loaded;
  bytes_stored -= other.bytes_stored;
  return *this;
}

Work work_of(const Operation& operation, const Config& config) {
  const auto bytes = [&](const auto& transfer) {
    return memory_rows(effective(transfer), config).bytes();
  };
  Work work{.instructions = 1};
  std::visit(Overloaded{
                 [&](const Load& load) { work.bytes_loaded = bytes(load); },
                 [&](const Store& store) { work.bytes_stored = bytes(store); },
                 [&](const Gemm& gemm) { work.gemm_steps = gemm.reset ? 0 : gemm.steps(); },
                 [&](const Alu& alu) { work.alu_steps = alu.steps(); },
                 [&](const Reduce& reduce) {
                   (reduce.counts_as_gemm() ? work.gemm_steps : work.alu_steps) = reduce.steps();
                 },
                 [](const OneOf<Finish, Unassigned> auto&) {},
             },
             operation);
  return work;
}

double latency_seconds(int64_t cycles, int64_t launches, const Config& config) {
  return (static_cast<double>(cycles) / config.clock_mhz() +
          static_cast<double>(launches) * config.timing().launch_us) /
         1e6;
}

ModuleCycles& ModuleCycles::operator+=(const ModuleCycles& other) {
  busy += other.busy;
  token_wait += other.token_wait;
  memory_wait += other.memory_wait;
  idle += other.idle;
  return *this;
}

LayerStatistics& LayerStatistics::operator+=(const LayerStatistics& other) {
  work += other.work;
  concurrent += other.concurrent;
  if (other.cycles) cycles = cycles.value_or(0) + *other.cycles;
  return *this;
}

Totals& Totals::operator+=(const Totals& other) {
  work += other.work;
  run_seconds += other.run_seconds;
  packing_seconds += other.packing_seconds;
  launches += other.launches;
  if (other.cycles) cycles = cycles.value_or(0) + *other.cycles;
  if (!other.modules) return *this;
  if (!modules) modules.emplace();
  for (const Module module : all_modules) (*modules)[module] += (*other.modules)[module];
  return *this;
}

}  // namespace vtakit
