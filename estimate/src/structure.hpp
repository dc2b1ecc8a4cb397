#pragma once

// What the RTL is made of for a config: the ground of both the area and the energy.

#include <string>
#include <vector>

#include "vtakit/estimate/components.hpp"
#include "vtakit/estimate/technology.hpp"
#include "vtakit/isa/config.hpp"

namespace vtakit::estimate {

/// Equal instances of `vta_ram`, which are read together.
struct Memory {
  int64_t banks = 1;
  int64_t rows = 0;
  int64_t row_bits = 0;
  /// Where writing one entry puts its bits, over all banks.
  int64_t entry_bits = 0;

  int64_t read_bits() const { return banks * row_bits; }
  int64_t bits() const { return rows * read_bits(); }
};

/// `buffer` is one that the core has.
Memory memory_of(MemoryType buffer, const Config& config);
/// One for each module. A slot holds 128 bits of an instruction, its index and its padded extent.
inline constexpr Memory instruction_queues{executing_modules.size(), instruction_queue_depth, 194};

/// The area or the leakage of each of the core's units and memories, by name.
Components over_components(const Config& config, const Technology& technology,
                           double Technology::Unit::* of_unit, double Technology::Sram::* of_byte);

double sum_of(const Components& components);

/// As in `wgt`.
std::string lower_case_name(MemoryType buffer);

}  // namespace vtakit::estimate
