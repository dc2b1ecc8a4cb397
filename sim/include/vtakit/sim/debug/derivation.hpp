#pragma once

#include <optional>
#include <vector>

#include "vtakit/sim/debug/replay.hpp"

namespace vtakit {

/// How a stored byte came to have its value. Steps never mix lanes of ACC, so it is the history of
/// one lane.
struct Derivation {
  /// Each part of a REDUCE's term counts as one.
  static constexpr int64_t max_links = 10'000;

  /// The part of an entry that a step reads: a row of INP or WGT, or a single lane of INP; a
  /// channel of SCALE; or a byte of TABLE.
  struct Operand {
    int64_t entry = 0;
    /// Its number among such parts of the entry.
    int64_t row = 0;
    std::vector<int8_t> values;
    std::optional<int64_t> loader;
    /// None for a pad.
    std::optional<int64_t> address;
  };

  /// A uop of a MATRIX, or a place in the window.
  struct Part {
    /// In the uop buffer, or in the window.
    int64_t place = 0;
    /// None for a blank.
    std::optional<Operand> input;
    /// A row for MATRIX, and a single weight for WINDOW and PRODUCT.
    std::optional<Operand> weights;
    int32_t value = 0;
  };

  struct OutputStage {
    ChannelScale channel;
    Operand source;
    int64_t scaled = 0;
    int8_t byte = 0;
    /// The byte of TABLE that OUT gets in its place.
    std::optional<Operand> table;
  };

  /// How a REDUCE made an entry.
  struct Reduction {
    /// Without the places of a window whose weight is 0.
    std::vector<Part> parts;
    /// With the shift of `wide`.
    int32_t term = 0;
    int32_t sum = 0;
    std::optional<OutputStage> output;
  };

  /// A step, or a LOAD, that wrote ACC.
  struct Link {
    int64_t index = 0;
    /// None for a LOAD.
    std::optional<int64_t> step;
    Uop entries;
    int32_t before = 0;
    int32_t after = 0;
    /// For the ALU: ACC[src], or the immediate.
    int32_t source = 0;
    /// For a GEMM step other than a reset: INP, then WGT.
    std::vector<Operand> operands;
    std::optional<Reduction> reduction;
    /// For a LOAD; none for a pad.
    std::optional<int64_t> address;
  };

  int64_t store = 0;
  int64_t out_entry = 0;
  int64_t lane = 0;
  int8_t value = 0;
  /// Newest first. Empty if no step wrote the OUT entry.
  std::vector<Link> links;
  /// The ACC entries that were read as the launch found them.
  std::vector<int64_t> inherited;
  /// It has more than `max_links`, and the oldest are left out.
  bool cut_short = false;
};

/// For the last STORE to `address` that `replay` has run, if any.
std::optional<Derivation> derive(const Replay& replay, int64_t address);

}  // namespace vtakit
