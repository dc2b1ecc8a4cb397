#include "vtakit/estimate/energy.hpp"

#include <numeric>

#include "structure.hpp"

namespace vtakit {

std::optional<double> Energy::joules() const {
  if (!leakage) return std::nullopt;
  return array + alu + std::reduce(buffers.begin(), buffers.end()) + dram + *leakage;
}

Components Energy::components() const {
  Components named{{"array", array}, {"alu", alu}};
  for (const MemoryType buffer : all_buffers) {
    named.emplace_back(estimate::lower_case_name(buffer), buffers[buffer]);
  }
  named.emplace_back("dram", dram);
  if (leakage) named.emplace_back("leakage", *leakage);
  return named;
}

EnergyModel::EnergyModel(const Config& config, const Technology& technology)
    : mac_pj_(technology.mac.pj),
      adder_pj_(technology.adder.pj),
      multiplier_pj_(technology.multiplier.pj),
      dram_pj_per_byte_(technology.dram_pj_per_byte),
      leakage_uw_(estimate::sum_of(estimate::over_components(
          config, technology, &Technology::Unit::leakage_uw, &Technology::Sram::leakage_uw))) {
  for (const MemoryType buffer : config.buffers()) {
    const estimate::Memory memory = estimate::memory_of(buffer, config);
    const Technology::Sram each_byte = technology.sram_of(memory.rows);
    read_pj_[buffer] = static_cast<double>(memory.read_bits()) / 8 * each_byte.read_pj;
    write_pj_[buffer] = static_cast<double>(memory.entry_bits) / 8 * each_byte.write_pj;
  }
}

Energy EnergyModel::operator()(const Accesses& accesses, std::optional<double> seconds,
                               int64_t samples) const {
  const auto sharers = static_cast<double>(samples);
  const auto cost = [sharers](int64_t count, double pj) {
    return static_cast<double>(count) / sharers * pj * 1e-12;
  };
  Energy energy{
      .array = cost(accesses.macs, mac_pj_),
      .alu = cost(accesses.lane_operations, adder_pj_) +
             cost(accesses.lane_multiplications, multiplier_pj_),
      .dram = cost(accesses.dram_bytes_read + accesses.dram_bytes_written, dram_pj_per_byte_)};
  for (const MemoryType buffer : all_buffers) {
    energy.buffers[buffer] = cost(accesses.reads[buffer], read_pj_[buffer]) +
                             cost(accesses.writes[buffer], write_pj_[buffer]);
  }
  if (seconds) energy.leakage = *seconds / sharers * leakage_uw_ * 1e-6;
  return energy;
}

}  // namespace vtakit
