#pragma once

#include <optional>
#include <string>
#include <vector>

#include "vtakit/isa/config.hpp"
#include "vtakit/isa/encoding.hpp"
#include "vtakit/isa/saved_buffers.hpp"

namespace vtakit {

inline constexpr int64_t max_memory_bytes = int64_t{1} << 31;
inline constexpr int64_t max_instructions = int64_t{1} << 23;
/// Steps in one launch: over ten minutes of a real device's time.
inline constexpr int64_t max_steps = int64_t{1} << 36;

/// Throws UnsupportedError if a launch needs more than `limit` of `what`.
inline void check_limit(int64_t needed, int64_t limit, const char* what) {
  if (needed <= limit) return;
  throw UnsupportedError("over the limit of " + std::to_string(limit) + ' ' + what +
                         " in one launch");
}

/// The instructions [begin, end) that came from one layer of a network.
struct Layer {
  std::string name;
  std::string op;
  int64_t begin = 0;
  int64_t end = 0;
  int64_t macs = 0;

  bool operator==(const Layer&) const = default;
};

/// A named part of memory. Regions may overlap, and names may repeat.
struct Region {
  std::string name;
  int64_t address = 0;
  int64_t bytes = 0;
  /// The instruction at which it takes its bytes over from any earlier region.
  int64_t since = 0;

  bool holds(int64_t byte) const { return byte >= address && byte - address < bytes; }
  bool operator==(const Region&) const = default;
};

/// The assembly text that a program came from.
struct Source {
  std::string file;
  /// One for each instruction, or none.
  std::vector<int64_t> lines;

  bool operator==(const Source&) const = default;
};

/// One launch of the device.
struct Program {
  Config config;
  /// The slots. An instruction's index counts instructions, and so is no index into these.
  std::vector<InstructionWord> instructions;
  /// Memory from address 0 as the launch finds it, uops included. The instructions lie outside.
  Bytes memory;
  /// In stream order; empty for a program of unknown origin.
  std::vector<Layer> layers;
  std::vector<Region> regions;
  Source source;
  /// These two are for a launch that relies on an earlier one. It starts with just these tokens.
  std::optional<SavedBuffers> buffers;
  TokenCounts tokens{};
};

std::vector<Instruction> decode_stream(const Program& program);
/// The size of that stream.
int64_t instruction_count(const Program& program);

/// Null for an instruction outside every layer.
const Layer* layer_of(const Program& program, int64_t index);
/// As in `layer "stem", net.vta:12`, with as much of that as is known; perhaps nothing.
std::string origin_of(const Program& program, int64_t index);
/// As in `0x1040`, or `0x1040 (weights+0x40)` inside the region that has it at that instruction.
std::string describe_address(const Program& program, int64_t address,
                             int64_t index = max_instructions);
/// The instruction at which another region takes that byte of `region` over, if any does.
std::optional<int64_t> taken_over_at(const Program& program, const Region& region, int64_t address);

}  // namespace vtakit
