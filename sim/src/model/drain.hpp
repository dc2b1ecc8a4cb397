#pragma once

#include <deque>
#include <systemc>

#include "model/clock.hpp"
#include "vtakit/sim/events.hpp"
#include "vtakit/sim/executor.hpp"

namespace vtakit::model {

/// The REDUCEs that have left the compute module and are still in its pipeline. Each takes effect
/// as it retires, so that an observer sees none of the next one's results.
class Drain : public sc_core::sc_module {
 public:
  Drain(const sc_core::sc_module_name& name, const Clock& clock, Executor& executor,
        const RetirementObserver& on_retire);

  /// In the order of their ends.
  void add(const Reduce& reduce, const Retirement& retirement);
  /// It does this by itself too, but at no set point within the cycle.
  void retire_those_due();

 private:
  SC_HAS_PROCESS(Drain);

  const Clock& clock_;
  Executor& executor_;
  const RetirementObserver& on_retire_;
  std::deque<std::pair<Reduce, Retirement>> draining_;
  sc_core::sc_event due_;
};

}  // namespace vtakit::model
