#pragma once

// When memory answers a burst. The model, the RTL's testbench and the planner all ask this class.
//
// Memory *serves* one burst at a time, reads and writes alike, in the order of their requests; in
// one cycle, the read comes first. A burst's *service* lasts as long as its beats take at
// DRAM_MBPS, and at least DRAM_BURST_NS. The burst *waits* until its service begins, and longer if
// its beats, at one a cycle, would be over before the service is. Then comes the latency, which any
// number of bursts can spend at once.
//
// With 2.5 cycles a beat and at least 8 a burst:
//
//   burst            requested   served          waits
//   read, 2 beats    100         100 to 108      108 - 2 - 100 = 6
//   write, 5 beats   100         108 to 120.5    121 - 5 - 100 = 16
//   read, 4 beats    101         120.5 to 130.5  131 - 4 - 101 = 26
//
// By default a service takes no time, so nothing waits.

#include <algorithm>
#include <cmath>
#include <utility>

#include "vtakit/isa/machine.hpp"

namespace vtakit {

class MemoryTiming {
 public:
  explicit MemoryTiming(const Timing& timing)
      : latency_(timing.dram_latency),
        beat_ticks_(timing.dram_mbps > 0
                        ? ticks_in(std::exp2(timing.log_bus_width - 3) / timing.dram_mbps, timing)
                        : 0),
        burst_ticks_(ticks_in(timing.dram_burst_ns / 1e3, timing)) {}

  int64_t latency() const { return latency_; }
  bool is_ideal() const { return beat_ticks_ == 0 && burst_ticks_ == 0; }

  /// Of one burst. The planner's bursts have mean lengths.
  double service_cycles(double beats) const {
    return std::max(beats * static_cast<double>(beat_ticks_), static_cast<double>(burst_ticks_)) /
           ticks_per_cycle;
  }

  /// Takes a burst, and returns the cycles that it waits. `cycle` must not go back.
  int64_t request(int64_t cycle, int64_t beats) {
    if (is_ideal()) return 0;
    const int64_t elapsed = cycle - std::exchange(last_request_, cycle);
    const int64_t ahead = std::max<int64_t>(backlog_ - elapsed * ticks_per_cycle, 0);
    backlog_ = ahead + std::max(beats * beat_ticks_, burst_ticks_);
    return std::max(ahead / ticks_per_cycle, ceil_div(backlog_, ticks_per_cycle) - beats);
  }

  /// Forgets all bursts, so that cycles may count from 0 again.
  void restart() { last_request_ = backlog_ = 0; }

 private:
  /// Whole ticks, unlike doubles, give the same waits from whichever cycle a run starts.
  static constexpr int64_t ticks_per_cycle = 1 << 20;

  static int64_t ticks_in(double microseconds, const Timing& timing) {
    return std::llround(microseconds * timing.clock_mhz * ticks_per_cycle);
  }

  int64_t latency_;
  int64_t beat_ticks_;
  int64_t burst_ticks_;

  int64_t last_request_ = 0;
  /// The ticks of service that were left to do in that cycle.
  int64_t backlog_ = 0;
};

}  // namespace vtakit
