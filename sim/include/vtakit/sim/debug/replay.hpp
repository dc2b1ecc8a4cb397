#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "vtakit/isa/check.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/schedule.hpp"
#include "vtakit/isa/token_pairs.hpp"
#include "vtakit/sim/executor.hpp"

namespace vtakit {

/// A run that can be stopped anywhere and turned back. It takes one instruction at a time, in the
/// order of `fast`, and takes a faulty program as far as that can go.
class Replay {
 public:
  struct Position {
    /// How much of the schedule has run.
    int64_t done = 0;
    /// How many steps of the next instruction have.
    int64_t step = 0;

    auto operator<=>(const Position&) const = default;
  };

  /// An instruction that has run, in whole or in part.
  struct Past {
    int64_t place_in_schedule = 0;
    int64_t index = 0;
    /// How many of its steps.
    int64_t steps = 0;
    /// The buffer, as a loop found it.
    std::span<const Uop> uops;
  };

  struct Write {
    int64_t index = 0;
    /// For an instruction that has steps.
    std::optional<int64_t> step;

    bool operator==(const Write&) const = default;
  };

  /// `program` must outlive it.
  explicit Replay(const Program& program, KernelSet kernels = default_kernel_set());

  const Program& program() const { return program_; }
  KernelSet kernels() const { return kernels_; }
  const std::vector<Instruction>& stream() const { return stream_; }
  const Schedule& schedule() const { return schedule_; }

  Position position() const { return position_; }
  /// The index of the instruction that runs next, or is under way; none at the end.
  std::optional<int64_t> next() const;
  const Buffers& buffers() const { return executor_->buffers(); }
  const Bytes& memory() const { return memory_; }
  /// The instructions whose tokens wait in a queue, oldest first. Some may be `earlier_launch`.
  std::span<const int64_t> tokens(TokenQueue queue) const;

  // These need a next instruction. They throw Fault, and stay, if it is illegal or out of range.

  void finish_instruction();
  /// An instruction without steps runs whole.
  void take_step();
  /// Going back costs as much as running from the start.
  void seek(Position target);

  /// Visits what has run, newest first, until `visit` returns false.
  void look_back(const std::function<bool(const Past&)>& visit) const;
  /// Of an entry, or of a byte of memory.
  std::optional<Write> last_write(Space space, int64_t place) const;

 private:
  void restart();
  void begin_instruction();
  void end_instruction();

  const Program& program_;
  KernelSet kernels_;
  std::vector<Instruction> stream_;
  Schedule schedule_;
  TokenPairs pairs_;

  Position position_;
  std::unique_ptr<Executor> executor_;
  Bytes memory_;
  TokenCounts pushed_{};
  TokenCounts popped_{};
  /// What each LOAD UOP so far has overwritten, one after another.
  std::vector<Uop> replaced_uops_;
};

/// The ACC entry of one step of an instruction that is in range. A REDUCE writes each of its
/// entries just once, at the step that completes the term.
std::optional<int64_t> entry_written_by(const Operation& operation, int64_t step,
                                        std::span<const Uop> uops);

/// As `check`, but it also takes a program that loads uops which it stored, by running that one.
Verdict check_any(const Program& program, bool portable = false);

}  // namespace vtakit
