#pragma once

// The description of a machine: its sizes, its timing, and the features and quirks of its core.
// A Config holds one of each, and everything else asks the Config.

#include <array>
#include <limits>
#include <string_view>

#include "vtakit/base/support.hpp"

namespace vtakit {

/// In pipeline order: "prev" and "next" in the token flags are the neighbours here.
enum class Module : uint8_t { fetch, load, compute, store };
inline constexpr std::array all_modules{Module::fetch, Module::load, Module::compute,
                                        Module::store};
inline constexpr std::array executing_modules{Module::load, Module::compute, Module::store};
template <class T>
using PerModule = EnumArray<Module, T, all_modules.size()>;

/// These decide whether a program deadlocks, and so are the same in every config.
inline constexpr int instruction_queue_depth = 512;
inline constexpr int token_queue_depth = 1024;

/// All that gives a program's bits their meaning, as base-2 logarithms. Buffers are in bytes.
struct Geometry {
  int log_batch = 0;
  int log_block = 4;
  int log_uop_buffer = 15;
  int log_inp_buffer = 15;
  int log_wgt_buffer = 18;
  int log_acc_buffer = 17;

  bool operator==(const Geometry&) const = default;
};

/// AXI forbids a burst to cross this.
inline constexpr int64_t burst_boundary_bytes = 4096;

/// All that decides how long a program takes, and nothing else about it. The model, the RTL's
/// testbench and the compiler's estimates have no number of cycles of their own.
struct Timing {
  // A config's keys set these. MemoryTiming says what those of DRAM do.
  int log_bus_width = 6;
  double clock_mhz = 100;
  /// From a burst's request until a free memory can move its first beat.
  int dram_latency = 24;
  /// In beats.
  int max_burst = 256;
  /// Unless it is 0, `dram_latency` follows from this and the clock.
  double dram_latency_ns = 0;
  /// What reads and writes share; 0 for no cap.
  double dram_mbps = 0;
  /// The least time for which a burst occupies the memory.
  double dram_burst_ns = 0;
  /// What the host takes to start a launch and to see its end. It is no part of the cycles.
  double launch_us = 0;

  /// Every instruction takes its tokens in its first cycle, and pushes in its last.
  int64_t start_cycles = 1;
  int64_t retire_cycles = 1;
  /// From the last step entering a pipeline until its result is written.
  int64_t gemm_drain_cycles = 4;
  int64_t alu_drain_cycles = 3;

  /// Fetch reads this many instructions, dispatches them one by one, and then reads again.
  int64_t fetch_batch = 16;
  int64_t dispatch_cycles = 1;
  /// Room in a full queue is seen this long after the consumer has made it.
  int64_t queue_release_cycles = 1;

  /// From the start of a transfer until its first request.
  int64_t request_cycles = 1;
  /// The registers between a module and the memory port, there and back.
  int64_t bus_pipeline_cycles = 2;
  /// A module asks for another burst while it awaits fewer bursts, and no more beats, than these.
  int64_t max_pending_bursts = 16;
  int64_t max_pending_beats = 256;

  /// What an instruction takes beyond its steps, or on a free bus beyond its beats and pads.
  constexpr int64_t gemm_overhead() const {
    return start_cycles + gemm_drain_cycles + retire_cycles;
  }
  constexpr int64_t alu_overhead() const { return start_cycles + alu_drain_cycles + retire_cycles; }
  constexpr int64_t transfer_overhead() const {
    return start_cycles + request_cycles + bus_pipeline_cycles + dram_latency + retire_cycles;
  }
};

/// What only some cores have. The tables of instructions, memory types and ALU operations name
/// the one that each of their rows needs.
struct Features {
  /// ALU MUL.
  bool mul = false;
  /// LOAD ACC_8BIT.
  bool acc_8bit = false;
  /// REDUCE, and the buffers SCALE and TABLE.
  bool extended = false;

  constexpr bool has(bool Features::* feature) const {
    return feature == nullptr || this->*feature;
  }
  bool operator==(const Features&) const = default;
};

/// As in `&Features::mul`.
using Feature = bool Features::*;
inline constexpr Feature on_every_core = nullptr;

/// Where a core gives wrong results for programs that the ISA allows. The defaults are no quirk.
struct Quirks {
  static constexpr int64_t unlimited = std::numeric_limits<int64_t>::max();

  /// Uops from this index on alias lower ones, whatever the config says of the buffer.
  int64_t max_uops = unlimited;
  /// Further tokens in one queue are lost.
  int64_t max_waiting_tokens = unlimited;
  /// A step reads an old value from an accumulator that one of so many steps before it wrote.
  int64_t stale_steps = 0;
  /// A GEMM step is spared that.
  bool gemm_forwards = true;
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
inline constexpr CoreDescription standard_core{.name = "standard",
                                               .features = {.mul = true, .acc_8bit = true}};
/// What ISA=vtax makes of the standard core.
inline constexpr CoreDescription extended_core{
    .name = "extended", .features = {.mul = true, .acc_8bit = true, .extended = true}};
/// On Xilinx boards.
inline constexpr CoreDescription hls_core{
    .name = "HLS", .quirks = {.stale_steps = 2, .gemm_forwards = false, .longest_right_shift = 15}};
/// In TSIM, and on the DE10-Nano.
inline constexpr CoreDescription chisel_core{.name = "Chisel",
                                             .quirks = {.max_uops = 2048,
                                                        .max_waiting_tokens = 255,
                                                        .stale_steps = 2,
                                                        .immediate_reads_src = true}};

/// Those that a portable program must also run on.
inline constexpr std::array other_cores{hls_core, chisel_core};

}  // namespace vtakit
