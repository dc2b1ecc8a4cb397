#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "vtakit/isa/validate.hpp"
#include "vtakit/sim/events.hpp"
#include "vtakit/sim/statistics.hpp"

namespace vtakit {

/// The cycles from `begin` up to `end`.
struct Period {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t cycles() const { return end - begin; }
  bool operator==(const Period&) const = default;
};

/// Adds to periods that are in the order of time. Beats that follow the last one lengthen it.
void append_beats(std::vector<Period>& periods, const Beats& beats);
/// Those of a launch's layers, which lie end to end from its start.
std::vector<Period> layer_periods(const Statistics& statistics);

/// All that a module did from one retirement to the next: it waited for tokens, then for fetch, and
/// then ran the instruction.
struct Execution {
  struct Token {
    int64_t pusher = 0;
    Period run;
  };

  int64_t index = 0;
  Module module = Module::compute;
  /// Those that this launch pushed.
  PerTokenQueue<std::optional<Token>> popped;
  /// The queue whose token came last, if the module had to wait for it.
  std::optional<TokenQueue> awaited;

  Period token_wait;
  Period fetch_wait;
  Period run;
  /// These lie within `run`.
  std::vector<Period> memory_waits;
  Period blocked;

  int64_t memory_wait_cycles() const;
};

/// Finds the cause of each stall in the events of one launch, in the same way for any back end.
/// It keeps only what is in flight.
class Timeline {
 public:
  Timeline(const ValidStream& stream, const Timing& timing)
      : stream_(stream.instructions), timing_(timing), inherited_(stream.schedule.initial) {}

  void move(const Beats& beats);
  Execution retire(const Retirement& retirement);
  int64_t last_retirement(Module module) const { return last_retirement_[module]; }

 private:
  void take_tokens(Execution& execution);
  void find_memory_waits(Execution& execution);

  const std::vector<Instruction>& stream_;
  Timing timing_;
  PerModule<int64_t> last_retirement_{};
  /// The tokens of an earlier launch, which lie ahead of this one's.
  TokenCounts inherited_;
  PerTokenQueue<std::deque<Execution::Token>> tokens_;
  /// The beats of each module's present instruction.
  PerModule<std::vector<Period>> beats_;
};

}  // namespace vtakit
