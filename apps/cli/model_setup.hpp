#pragma once

// From a model file to a compiled network, as `run` and `compile` share it.

#include "commands.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::apps {

/// Each of `tilings` is `LAYER:TILING`. The numbers count the layers as they are on that core.
Graph with_tilings(Graph graph, const Config& config, const std::vector<std::string>& tilings);

/// For `-v`: each convolution's tiling, and why the other layers are on the host.
void log_placement(const std::vector<LayerInfo>& layers);

}  // namespace vtakit::apps
