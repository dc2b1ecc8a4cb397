#pragma once

// Which layers the device can take. Placement, `run -v` and the manual all go by these conditions.

#include <optional>
#include <string>

#include "place/batch_lanes.hpp"

namespace vtakit::compiler {

/// Where a value goes, perhaps after moves and tables. With several readers, the last that applies.
enum class Destination : uint8_t { host_layer, output, device_layer };

/// For each value.
std::vector<Destination> destinations_of(const Graph& graph);

struct Candidate {
  const Graph& graph;
  const Node& node;
  const Config& config;
  BatchLanes lanes;
  /// Whether the launch that is being gathered computes its first input.
  bool follows_device_layer = false;
  Destination destination = Destination::output;
};

/// Nothing if the device can take the node.
std::optional<std::string> why_on_host(const Candidate& candidate);

/// As in "device, if its input is int8", for any operator of that type.
std::string where_it_runs(const Operator& operation);

}  // namespace vtakit::compiler
