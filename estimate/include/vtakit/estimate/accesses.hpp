#pragma once

#include <functional>
#include <string>
#include <vector>

#include "vtakit/isa/program.hpp"

namespace vtakit {

/// What instructions make the RTL do that costs energy. It depends on neither values nor timing.
struct Accesses {
  /// The array's 8-bit multiplications: all of them in each step, useful or not.
  int64_t macs = 0;
  /// 32-bit operations on one lane of an accumulator, and those that need the lane's multiplier.
  int64_t lane_operations = 0;
  int64_t lane_multiplications = 0;
  /// Uses of a buffer's read port. One reads a whole entry, or a beat if that is more.
  PerBuffer<int64_t> reads{};
  /// Entries, pads included.
  PerBuffer<int64_t> writes{};
  /// Whole beats of the bus, and the instructions.
  int64_t dram_bytes_read = 0;
  int64_t dram_bytes_written = 0;

  /// Shows each count with its name, as in `wgt_reads`.
  void visit(const std::function<void(const std::string&, int64_t&)>& visitor);
  Accesses& operator+=(const Accesses& other);
  bool operator==(const Accesses&) const = default;
};

struct ProgramAccesses {
  Accesses total;
  /// One for each of the program's layers.
  std::vector<Accesses> layers;
};

/// Of a valid program. Uops count as its memory and its saved buffers have them at the start.
ProgramAccesses count_accesses(const Program& program);

}  // namespace vtakit
