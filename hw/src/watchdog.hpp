#pragma once

#include "vtakit/isa/program.hpp"

namespace vtakit::rtl {

/// Throws RtlError once a run has gone on, or shown no sign of life, for far longer than any
/// working core would need, however slow and however stalled.
class Watchdog {
 public:
  /// Without the observation port, the only signs of life are on the bus.
  Watchdog(const Program& program, const Config& config, bool observed, int64_t start_cycle);

  void check(bool sign_of_life, int64_t cycle) {
    if (sign_of_life) last_sign_ = cycle;
    if (cycle > deadline_ || cycle - last_sign_ > longest_silence_) time_out(cycle);
  }

 private:
  [[noreturn]] void time_out(int64_t cycle) const;

  int64_t deadline_;
  int64_t longest_silence_;
  int64_t last_sign_;
};

}  // namespace vtakit::rtl
