#pragma once

#include <algorithm>
#include <systemc>
#include <utility>

#include "vtakit/base/support.hpp"

namespace vtakit::model {

/// Converts between simulated time and cycles since the launch. It never ticks.
class Clock {
 public:
  explicit Clock(const sc_core::sc_time& period) : period_(static_cast<int64_t>(period.value())) {}

  void restart() {
    origin_ = known_ticks_ = ticks_now();
    known_cycle_ = 0;
  }

  int64_t now() const {
    if (std::exchange(known_ticks_, ticks_now()) != ticks_now()) {
      known_cycle_ = cycle_after(sc_core::SC_ZERO_TIME);
    }
    return known_cycle_;
  }
  /// The first cycle that begins no sooner than `delay` from now.
  int64_t cycle_after(const sc_core::sc_time& delay) const {
    return ceil_div(ticks_now() + static_cast<int64_t>(delay.value()) - origin_, period_);
  }
  /// The fewest cycles that last for `delay`.
  int64_t cycles_in(const sc_core::sc_time& delay) const {
    return ceil_div(static_cast<int64_t>(delay.value()), period_);
  }
  /// The first cycle in which the kernel has anything to do for anyone.
  int64_t next_activity() const {
    const uint64_t ticks = sc_core::sc_time_to_pending_activity().value();
    if (ticks == 0) return now();
    // With nothing pending, that is the end of time.
    return now() + static_cast<int64_t>(std::min<uint64_t>(ticks / period_, INT32_MAX));
  }
  sc_core::sc_time until(int64_t cycle) const {
    return sc_core::sc_time::from_value(
        std::max<int64_t>(origin_ + cycle * period_ - ticks_now(), 0));
  }

 private:
  int64_t ticks_now() const { return static_cast<int64_t>(time_stamp_.value()); }

  /// The kernel's own variable.
  const sc_core::sc_time& time_stamp_ = sc_core::sc_time_stamp();
  int64_t period_;
  int64_t origin_ = 0;
  /// Each step asks for the cycle several times, and dividing is slow.
  mutable int64_t known_ticks_ = 0;
  mutable int64_t known_cycle_ = 0;
};

}  // namespace vtakit::model
