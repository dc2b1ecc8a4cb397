#include "model/unit.hpp"

#include <algorithm>
#include <utility>

namespace vtakit::model {

Unit::Unit(const sc_core::sc_module_name& name, Module module, RunState& run, Bus& bus)
    : sc_module(name), module_(module), run_(run), timing_(run.timing), bus_(bus) {
  SC_METHOD(take_step);
  sensitive << run_.launched;
  dont_initialize();
  process_ = sc_core::sc_get_current_process_handle();
}

void Unit::reset() {
  cycles_ = {};
  cause_ = &ModuleCycles::idle;
  cause_since_ = 0;
  drained_at_ = 0;
  next_ = [this] { begin(); };
}

ModuleCycles Unit::final_cycles(int64_t end_cycle) {
  next_ = nullptr;
  // It may be waiting for an event that will never come, and must hear of the next launch.
  process_.reset();
  cycles_.*cause_ += end_cycle - cause_since_;
  return cycles_;
}

void Unit::take_step() {
  if (const Step step = std::exchange(next_, nullptr)) step();
}

void Unit::work_for(int64_t cycles, Step next) {
  account_until_now(&ModuleCycles::busy);
  next_ = std::move(next);
  next_trigger(run_.clock.until(cause_since_ + cycles));
}

Bus::Place Unit::transfer_after(int64_t cycles, const MemoryRows& rows, Step next) {
  account_until_now(&ModuleCycles::memory_wait);
  after_transfer_ = std::move(next);
  next_ = [this, cycles] {
    const int64_t busy = cycles + bus_.outcome(module_).beats;
    cycles_.busy += busy;
    cycles_.memory_wait -= busy;
    std::exchange(after_transfer_, nullptr)();
  };
  next_trigger(bus_.done(module_));
  return bus_.start(module_, rows, cause_since_ + cycles);
}

void Unit::wait_for(const sc_core::sc_event& event, Cause cause, Step next) {
  if (run_.clock.now() < drained_at_) {
    account_until_now(&ModuleCycles::busy);
    next_ = [this, &event, cause, then = std::move(next)] {
      event.triggered() ? then() : wait_for(event, cause, then);
    };
    return next_trigger(run_.clock.until(drained_at_), event);
  }
  account_until_now(cause);
  next_ = std::move(next);
  next_trigger(event);
}

void Unit::wait_until(int64_t cycle, Cause cause, Step retry) {
  if (const int64_t now = run_.clock.now(); now < drained_at_) {
    return work_for(std::min(cycle, drained_at_) - now, std::move(retry));
  }
  account_until_now(cause);
  next_ = std::move(retry);
  next_trigger(run_.clock.until(cycle));
}

void Unit::stop() {
  if (const int64_t left = drained_at_ - run_.clock.now(); left > 0) {
    return work_for(left, [this] { stop(); });
  }
  account_until_now(&ModuleCycles::idle);
  next_ = nullptr;
}

void Unit::account_until_now(Cause next_cause) {
  const int64_t now = run_.clock.now();
  cycles_.*cause_ += now - std::exchange(cause_since_, now);

  const auto working = [](Cause cause) {
    return cause == &ModuleCycles::busy || cause == &ModuleCycles::memory_wait;
  };
  const bool was_working = working(std::exchange(cause_, next_cause));
  if (!was_working && working(next_cause) && run_.working_modules++ == 0) run_.quiescent.cancel();
  if (was_working && !working(next_cause) && --run_.working_modules == 0) {
    run_.quiescent.notify(run_.clock.until(std::max(now, run_.dispatched_until) + 1));
  }
}

}  // namespace vtakit::model
