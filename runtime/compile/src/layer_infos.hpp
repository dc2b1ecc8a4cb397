#pragma once

// What the host API tells of each layer.

#include "place/place.hpp"
#include "tile/task.hpp"

namespace vtakit::compiler {

std::vector<LayerInfo> layer_infos(const Graph& graph, const Placement& placement);
void note_tilings(std::vector<LayerInfo>& layers, const TiledLaunch& launch, int64_t number);

}  // namespace vtakit::compiler
