#pragma once

// Which layers the device can take. Placement, `run -v` and the manual all go by these conditions.

#include <optional>
#include <string>

#include "vtakit/isa/config.hpp"
#include "vtakit/runtime/graph.hpp"

namespace vtakit::compiler {

struct Candidate {
  const Graph& graph;
  const Node& node;
  const Config& config;
  /// Whether the launch that is being gathered computes its first input.
  bool follows_device_layer = false;
};

/// Nothing if the device can take the node.
std::optional<std::string> why_on_host(const Candidate& candidate);

/// As in "device, if its input is int8", for any operator of that type.
std::string where_it_runs(const Operator& operation);

}  // namespace vtakit::compiler
