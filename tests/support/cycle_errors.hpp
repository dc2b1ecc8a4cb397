#pragma once

#include <algorithm>
#include <cmath>

#include "vtakit/hw/cosim.hpp"

namespace vtakit::test {

/// How far the model's cycle counts are from the RTL's, launch by launch. They must be equal;
/// the sizes of errors are for whoever has to find out why they are not.
struct CycleErrors {
  int64_t launches = 0;
  int64_t exact = 0;
  int64_t worst_cycles = 0;
  double worst = 0;
  double sum = 0;

  bool all_exact() const { return exact == launches; }
  double mean() const { return sum / static_cast<double>(launches); }

  /// Counts each launch of `cosim` from now on.
  void watch(Cosimulation& cosim) {
    cosim.observe_launches([this, &cosim, before = cosim.rtl_cycles()](
                               const Program&, const RunResult& result) mutable {
      add(result.statistics.cycles.value(), cosim.rtl_cycles() - before);
      before = cosim.rtl_cycles();
    });
  }

  void add(int64_t model, int64_t rtl) {
    const int64_t cycles = std::abs(model - rtl);
    const double error = static_cast<double>(cycles) / static_cast<double>(rtl);
    ++launches;
    exact += cycles == 0;
    worst_cycles = std::max(worst_cycles, cycles);
    worst = std::max(worst, error);
    sum += error;
  }
};

}  // namespace vtakit::test
