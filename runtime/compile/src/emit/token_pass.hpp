#pragma once

// Derives a stream's tokens from what its instructions touch.
//
// The three modules run side by side, and the result must be that of running the instructions one
// after another. Two instructions *conflict* if they are in different modules and one writes what
// the other touches. The later one then pops a token that the earlier one pushes, unless its module
// *knows* already that the earlier one has ended. A module knows what it has waited for, and all
// that the pusher knew: its `Progress` is a vector clock.
//
//   0 LOAD INP a               pushes for 2
//   1 LOAD INP b               pushes for 3
//   2 GEMM on a     pops
//   3 GEMM on b     pops       pushes for 5
//   4 GEMM on a                no token: compute knows of 0 since 2
//   5 LOAD INP b    pops       it overwrites what 3 reads
//
// Load and store have no queue between them. Where they conflict, an instruction of compute that
// knows of the one *relays* to the other. So a layer's first LOAD waits only for the tiles of the
// layer before that it reads, and overlaps the rest.

#include <deque>
#include <span>
#include <vector>

#include "vtakit/isa/encoding.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit::compiler {

class TokenPass {
 public:
  explicit TokenPass(const Config& config) : config_(config) {}

  /// Makes room for so many instructions.
  void reserve(int64_t count);
  /// May put a no-op in front, since load and store can reach each other only through compute.
  void append(const Operation& operation, std::span<const Access> accesses);
  /// Adds FINISH, after everything else, and returns the stream.
  std::vector<InstructionWord> finish() &&;

  /// The instructions so far.
  int64_t size() const { return std::ssize(placed_); }

 private:
  /// For each module, how much of the stream's start is known to have been run by it.
  using Progress = PerModule<int64_t>;
  struct Placed {
    int64_t first_slot;
    /// What its end proves.
    Progress progress;
  };
  struct PastAccess {
    int64_t position;  ///< The instruction's index plus one.
    Access access;
  };

  /// Tokens for older relays might pile up, and some cores hold only 255.
  static constexpr std::size_t max_relays = 32;

  int64_t relay(Module source, int64_t position);
  int64_t last_conflict(Module waiter, Module other, std::span<const Access> accesses) const;
  void place(Instruction instruction, const Progress& needed);

  const Config& config_;
  /// Encoded, since that takes a tenth of the memory.
  std::vector<InstructionWord> slots_;
  std::vector<Placed> placed_;
  /// What the end of each module's latest instruction proves.
  PerModule<Progress> known_{};
  PerModule<std::vector<PastAccess>> history_;
  /// For load and store, the positions at which compute last popped their tokens.
  PerModule<std::deque<int64_t>> compute_pops_;
};

}  // namespace vtakit::compiler
