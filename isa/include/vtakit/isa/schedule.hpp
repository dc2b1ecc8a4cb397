#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vtakit/isa/fault.hpp"

namespace vtakit {

/// What the tokens and the bounded queues make of a stream. None of it depends on timing or data.
struct Schedule {
  /// An order in which the instructions can run: the stream's, wherever the tokens allow.
  std::vector<int64_t> order;
  /// The tokens in the queues before the first instruction, and after the last.
  TokenCounts initial{};
  TokenCounts leftover{};
  /// A deadlock, which ends the order early, or a missing FINISH.
  std::optional<Finding> fault;
  /// Where each module is stuck in a deadlock.
  std::vector<Stall> stalls;
};

/// Throws InputError if a queue cannot hold its `initial` tokens.
Schedule schedule(std::span<const Instruction> stream, const TokenCounts& initial = {});

}  // namespace vtakit
