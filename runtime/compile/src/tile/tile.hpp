#pragma once

#include "place/place.hpp"
#include "tile/task.hpp"

namespace vtakit::compiler {

/// Chooses each layer's tiling, and cuts the layer into tasks. Throws InputError for a forced
/// tiling that does not fit, and for a launch that is over a limit.
TiledLaunch tile(PlacedLaunch launch, BatchLanes lanes, const Graph& graph, const Config& config);

}  // namespace vtakit::compiler
