#pragma once

#include <functional>
#include <optional>
#include <systemc>

#include "model/bus.hpp"
#include "model/run_state.hpp"
#include "vtakit/sim/statistics.hpp"

namespace vtakit::model {

/// What the four modules have in common: each is a chain of steps, run by one method process, and
/// every wait between two steps is attributed to a cause. Each step ends by naming the next.
class Unit : public sc_core::sc_module {
 public:
  /// Clears its counts of cycles, and makes `begin` the step that follows the launch event.
  void reset();
  /// Its counts, given the run's last cycle.
  ModuleCycles final_cycles(int64_t end_cycle);
  /// Why the module is stuck, if it has work left while the core is at rest.
  virtual std::optional<Stall> stall() const = 0;

 protected:
  using Step = std::function<void()>;
  using Cause = int64_t ModuleCycles::*;

  Unit(const sc_core::sc_module_name& name, Module module, RunState& run, Bus& bus);

  virtual void begin() = 0;

  void work_for(int64_t cycles, Step next);
  /// Works for `cycles`, and then starts it. The beats count as busy, and the rest as waiting for
  /// memory.
  Bus::Place transfer_after(int64_t cycles, const MemoryRows& rows, Step next);
  /// In these, `cause` is idle or token_wait.
  void wait_for(const sc_core::sc_event& event, Cause cause, Step next);
  /// `retry` may come sooner, once the pipeline has drained.
  void wait_until(int64_t cycle, Cause cause, Step retry);
  /// Until a queue that shows no room has some, which may be at once.
  void wait_for_room(const auto& queue, Cause cause, Step next) {
    queue.room() > 0 ? next() : wait_for(queue.freed(), cause, std::move(next));
  }
  void stop();
  /// For work that it does ahead of simulated time, while it waits.
  void count_idle_as_busy(int64_t cycles) {
    cycles_.busy += cycles;
    cycles_.idle -= cycles;
  }

  const Module module_;
  RunState& run_;
  const Timing& timing_;
  Bus& bus_;
  /// Before this cycle its pipeline is at work, and so it is busy even while it waits.
  int64_t drained_at_ = 0;

 private:
  SC_HAS_PROCESS(Unit);

  void take_step();
  void account_until_now(Cause next_cause);

  sc_core::sc_process_handle process_;
  Step next_;
  Step after_transfer_;
  ModuleCycles cycles_;
  Cause cause_ = &ModuleCycles::idle;
  int64_t cause_since_ = 0;
};

}  // namespace vtakit::model
