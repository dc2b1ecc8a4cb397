#include "structure.hpp"

#include <algorithm>
#include <cctype>

namespace vtakit::estimate {
namespace {

/// What SCALE keeps of a channel.
constexpr int64_t channel_bits = 96;

/// As `vta_buffer`, which has a bank for each entry that one beat may bring.
Memory banked(MemoryType buffer, MemoryType narrowest_load, const Config& config) {
  const int64_t banks =
      std::max<int64_t>(config.bus_bytes() / config.element_bytes(narrowest_load), 1);
  const int64_t bits = 8 * config.element_bytes(buffer);
  return {banks, std::max<int64_t>(config.depth(buffer) / banks, 2), bits, bits};
}

}  // namespace

Memory memory_of(MemoryType buffer, const Config& config) {
  const int64_t entry_bits = 8 * config.element_bytes(buffer);
  const int64_t beat_bits = 8 * config.bus_bytes();
  switch (buffer) {
    case MemoryType::uop:
    case MemoryType::wgt:
    case MemoryType::inp:
    case MemoryType::out: return banked(buffer, buffer, config);
    case MemoryType::acc:
    case MemoryType::acc_8bit: return banked(MemoryType::acc, MemoryType::acc_8bit, config);
    case MemoryType::scale:
      return {1, config.depth(buffer), config.block() * channel_bits,
              config.block() * channel_bits};
    case MemoryType::table:
      // Every lane has a copy, whose rows are beats.
      return {config.lanes(), config.depth(buffer) * entry_bits / beat_bits, beat_bits,
              config.lanes() * entry_bits};
  }
  throw InternalError("a memory type is not assigned");
}

Components over_components(const Config& config, const Technology& technology,
                           double Technology::Unit::* of_unit, double Technology::Sram::* of_byte) {
  const auto of_memory = [&](const Memory& memory) {
    return static_cast<double>(memory.bits()) / 8 * (technology.sram_of(memory.rows).*of_byte);
  };
  // On vta a lane adds in GEMM and in the ALU; on vtax in the accumulator and the output stage.
  const double of_lane = 2 * (technology.adder.*of_unit) + technology.multiplier.*of_unit;
  Components components{
      {"array", static_cast<double>(config.macs_per_step()) * (technology.mac.*of_unit)},
      {"alu", static_cast<double>(config.lanes()) * of_lane},
      {"queues", of_memory(instruction_queues)}};
  for (const MemoryType buffer : config.buffers()) {
    components.emplace_back(lower_case_name(buffer), of_memory(memory_of(buffer, config)));
  }
  return components;
}

double sum_of(const Components& components) {
  double sum = 0;
  for (const auto& [name, part] : components) sum += part;
  return sum;
}

std::string lower_case_name(MemoryType buffer) {
  std::string name(name_of(buffer));
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  return name;
}

}  // namespace vtakit::estimate
