#pragma once

// How the cores that a config's TARGET can name differ, apart from their sizes.

#include <limits>
#include <string_view>

#include "vtakit/base/support.hpp"

namespace vtakit {

/// Instructions that some cores lack.
struct Features {
  /// ALU MUL.
  bool mul = true;
  /// LOAD ACC_8BIT.
  bool acc_8bit = true;

  bool operator==(const Features&) const = default;
};

/// Where a core gives wrong results for programs that the ISA allows. The defaults are no quirk.
struct Quirks {
  static constexpr int64_t unlimited = std::numeric_limits<int64_t>::max();

  /// Uops from this index on alias lower ones, whatever the config says of the buffer.
  int64_t max_uops = unlimited;
  /// Further tokens in one queue are lost.
  int64_t max_waiting_tokens = unlimited;
  /// A step reads an old value from an accumulator that one of so many steps before it wrote.
  int64_t stale_steps = 0;
  /// With an immediate, the ALU takes its first operand from src, not from dst.
  bool immediate_reads_src = false;
  /// A shift by more bits goes the other way.
  int longest_right_shift = 31;
};

struct CoreDescription {
  std::string_view name;
  Features features;
  Quirks quirks;
};

/// As vtakit, FSIM and the OpenCL core have it.
inline constexpr CoreDescription standard_core{"standard"};
/// On Xilinx boards.
inline constexpr CoreDescription hls_core{
    "HLS", {.mul = false, .acc_8bit = false}, {.stale_steps = 2, .longest_right_shift = 15}};
/// In TSIM, and on the DE10-Nano.
inline constexpr CoreDescription chisel_core{
    "Chisel",
    {.mul = false, .acc_8bit = false},
    {.max_uops = 2048, .max_waiting_tokens = 255, .stale_steps = 2, .immediate_reads_src = true}};

}  // namespace vtakit
