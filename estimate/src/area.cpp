// The size of the core, from the RTL's structure.
//
// DSP slices and block RAMs are counted, by the rules by which Yosys maps multipliers and memories.
// LUTs and flip-flops are a sum over *parts*: things that the RTL repeats, such as lanes. How many
// there are follows from the config, and what one costs is fitted to Yosys by scripts/fit-area.

#include "vtakit/estimate/area.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "structure.hpp"

namespace vtakit {
namespace estimate {
namespace {

/// Half of a block RAM has this many rows of 9 bits, or fewer and wider ones down to the least.
constexpr int64_t half_block_rows = 2048;
constexpr int64_t half_block_bits = 9 * half_block_rows;
constexpr int64_t least_block_rows = 512;

/// scripts/synthesize gives so many of the array's multipliers a DSP slice. The rest are logic.
int64_t small_dsps(const Config& config) {
  return std::min<int64_t>(config.macs_per_step(), config.core().features.extended ? 148 : 128);
}

int64_t dsps(const Config& config) {
  // vta keeps the low half of a lane's 32 x 32 product, and vtax all of it. Each module has a
  // slice for the range of its transfers, and vtax's sequencer has one.
  const bool is_extended = config.core().features.extended;
  return small_dsps(config) + (is_extended ? 4 : 3) * config.lanes() + (is_extended ? 4 : 3);
}

/// All but SCALE, which is LUT RAM.
std::vector<Memory> block_memories(const Config& config) {
  std::vector<Memory> memories{instruction_queues};
  for (const MemoryType buffer : config.buffers()) {
    if (buffer != MemoryType::scale) memories.push_back(memory_of(buffer, config));
  }
  return memories;
}

/// UOP is narrow, so each of its blocks has a few bits of every row. One whose bits belong to no
/// field is never read, and is dropped.
int64_t unread_uop_blocks(const Config& config) {
  const Memory uops = memory_of(MemoryType::uop, config);
  const int dst = config.field_bits(MemoryType::acc);
  const int read_bits =
      dst + std::max(dst, config.field_bits(MemoryType::inp)) + config.field_bits(MemoryType::wgt);
  const int64_t bits_in_block = std::max<int64_t>(2 * half_block_bits / uops.rows, 1);
  return uops.banks * (ceil_div(uops.row_bits, bits_in_block) - ceil_div(read_bits, bits_in_block));
}

double brams(const Config& config) {
  int64_t halves = -2 * unread_uop_blocks(config);
  for (const Memory& memory : block_memories(config)) {
    const int64_t rows = std::clamp(memory.rows, least_block_rows, half_block_rows);
    halves += memory.banks * ceil_div(memory.row_bits, half_block_bits / rows) *
              ceil_div(memory.rows, rows);
  }
  return static_cast<double>(halves) / 2;
}

/// A buffer with several banks steers each bit through a tree of multiplexers.
int64_t bank_multiplexers(const Config& config) {
  int64_t bits = 0;
  for (const MemoryType buffer : config.buffers().first(vta_buffer_count)) {
    const Memory memory = memory_of(buffer, config);
    bits += memory.read_bits() * std::countr_zero(static_cast<uint64_t>(memory.banks));
  }
  return bits;
}

/// A wide and deep memory is a stack of block RAMs, between which its output chooses.
int64_t stacked_bits(const Config& config) {
  constexpr int64_t block_rows = 2 * half_block_rows;
  constexpr int64_t least_stacked_width = 128;
  int64_t bits = 0;
  for (const Memory& memory : block_memories(config)) {
    if (memory.row_bits >= least_stacked_width && memory.rows > block_rows) {
      bits += memory.bits() / block_rows;
    }
  }
  return bits;
}

}  // namespace
}  // namespace estimate

std::vector<LogicPart> logic_parts(const Config& config) {
  const int64_t vtax = config.core().features.extended ? 1 : 0;
  const int64_t vta = 1 - vtax;
  const int64_t in_dsps = estimate::small_dsps(config);
  const int64_t in_logic = config.macs_per_step() - in_dsps;
  return {
      // The part, how many there are, and the LUTs and flip-flops of one.
      {"control", 1, 4200, 3464},
      {"byte of the bus", config.bus_bytes(), 0, 18.6},
      {"byte of a WGT entry", config.element_bytes(MemoryType::wgt), 4.968, 9.472},
      {"multiplexer between banks", estimate::bank_multiplexers(config), 1.431, 0.145},
      {"bit of a stacked block RAM", estimate::stacked_bits(config), 0.268, 0.021},
      {"vta's lane", vta * config.lanes(), 583.8, 186.6},
      {"vta's multiplier in a DSP", vta * in_dsps, 16, 0.88},
      {"vta's multiplier in logic", vta * in_logic, 161.7, 11.8},
      {"vtax's further control", vtax, 629.2, 797.4},
      {"vtax's lane", vtax * config.lanes(), 747.1, 519.3},
      {"vtax's channel of SCALE", vtax * config.block(), 318.1, 338.9},
      {"vtax's multiplier in a DSP", vtax * in_dsps, 23.57, 5.423},
      {"vtax's multiplier in logic", vtax * in_logic, 180.4, 18.81},
  };
}

Area estimate_area(const Config& config, const Technology& technology) {
  double luts = 0;
  double flip_flops = 0;
  for (const LogicPart& part : logic_parts(config)) {
    luts += static_cast<double>(part.count) * part.luts;
    flip_flops += static_cast<double>(part.count) * part.flip_flops;
  }
  auto components =
      estimate::over_components(config, technology, &Technology::Unit::um2, &Technology::Sram::um2);
  components.emplace_back("flip_flops", flip_flops * technology.flip_flop_um2);
  components.emplace_back("bus",
                          static_cast<double>(8 * config.bus_bytes()) * technology.bus_um2_per_bit);
  for (auto& [name, um2] : components) um2 /= 1e6;
  return {estimate::sum_of(components), std::llround(luts),      std::llround(flip_flops),
          estimate::dsps(config),       estimate::brams(config), components};
}

}  // namespace vtakit
