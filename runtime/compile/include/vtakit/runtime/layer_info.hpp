#pragma once

#include <optional>
#include <string>

#include "vtakit/runtime/tiling.hpp"

namespace vtakit {

/// What the compute module spends on passes over ACC, apart from starting them.
struct AluCycles {
  /// The output stage of a convolution or a pool.
  int64_t rescale = 0;
  /// ADD, maxima, edges, and clearing the sums.
  int64_t other = 0;
};

struct LayerInfo {
  std::string name;
  std::string op;
  bool on_device = true;
  /// As the frameworks count them.
  int64_t macs = 0;
  /// For a convolution.
  std::optional<PlannedTiling> plan;
  AluCycles alu_cycles;
  /// Those of `macs` that the device skips, since their taps lie in the padding.
  int64_t skipped_macs = 0;
  /// Of its result.
  int64_t elements = 0;
  /// The index among `programs` of the one with its instructions, if it has any.
  std::optional<int64_t> launch;
  /// Why the device does not run it; empty if it does.
  std::string host_reason;
  /// For people, as in `3x3 depthwise, stride 2x2: 1x8x8x16 to 1x4x4x16`.
  std::string shape;
};

}  // namespace vtakit
