#pragma once

#include "vtakit/isa/program.hpp"
#include "vtakit/runtime/graph.hpp"

namespace vtakit::compiler {

/// What layers ask of the device. The limits of one launch also hold for a whole network.
struct ResourceUse {
  int64_t bytes = 0;
  int64_t steps = 0;
  int64_t instructions = 0;
  int64_t host_macs = 0;

  /// The weights and the GEMM steps.
  static ResourceUse of(const Convolution& layer, const Config& config);
  static ResourceUse of(const Node& node, const Config& config);
  static ResourceUse of(const Program& program) {
    return {.bytes = std::ssize(program.memory), .instructions = std::ssize(program.instructions)};
  }

  /// Throws UnsupportedError if the sum is over a limit.
  void add(const ResourceUse& more);
};

/// These refuse from shapes alone, before anything is tiled.
void check_limits(const Graph& graph, const Config& config);
void check_limits(const Convolution& layer, const Config& config);

}  // namespace vtakit::compiler
