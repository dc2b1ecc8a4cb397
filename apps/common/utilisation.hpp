#pragma once

#include <optional>

#include "vtakit/isa/config.hpp"
#include "vtakit/sim/statistics.hpp"

namespace vtakit::apps {

/// How much of the machine was used over some cycles. Each is a share, from 0 to 1.
struct Utilisation {
  /// The cycles with a GEMM step, however many of its multipliers idle.
  double gemm = 0;
  /// The MACs against the array's peak. None for a program that states no MACs.
  std::optional<double> macs;
  double alu = 0;
  double read_bus = 0;
  double write_bus = 0;
};

/// Of `stated` MACs, as many as the steps of `work` can have done. A program folder states a
/// layer's MACs with the taps in the padding, which take no step.
int64_t macs_within(const Work& work, int64_t stated, const Config& config);

/// `macs` are those of the layer's own instructions. None for a layer without cycles.
std::optional<Utilisation> utilisation_of(const LayerStatistics& layer, std::optional<int64_t> macs,
                                          const Config& config);

}  // namespace vtakit::apps
