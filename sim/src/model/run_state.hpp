#pragma once

#include <optional>
#include <systemc>

#include "model/clock.hpp"
#include "model/core.hpp"
#include "model/queue.hpp"
#include "vtakit/isa/fault.hpp"

namespace vtakit::model {

struct Token {};

/// What the modules share: the queues between them, and the status of the run.
struct RunState {
  explicit RunState(const Config& config) : timing(config.timing()), clock(clock_period(config)) {}

  /// The first fault stands. Modules finish what they have begun, and start nothing new.
  void fail(Finding finding) {
    if (!fault) fault = std::move(finding);
  }

  const Timing timing;
  Clock clock;
  /// An element is a slot. The last of an instruction's slots has all its fields.
  PerModule<Queue<NumberedInstruction, instruction_queue_depth>> instructions;
  /// One that a draining REDUCE will push has its place already.
  PerTokenQueue<Queue<Token, token_queue_depth>> tokens;

  Launch launch;
  int64_t steps = 0;
  bool finished = false;
  std::optional<Finding> fault;

  sc_core::sc_event launched;
  /// Notified after a whole cycle in which no module worked. Nothing can happen after that.
  sc_core::sc_event quiescent;
  int working_modules = 0;
  /// Fetch is at work until this cycle, if it has run ahead.
  int64_t dispatched_until = 0;
};

}  // namespace vtakit::model
