#include "place/batch_lanes.hpp"

#include <algorithm>

namespace vtakit::compiler {

BatchLanes wanted_batch_lanes(const Graph& graph, const Config& config) {
  const ValueId largest = std::ranges::max(
      graph.inputs(), {}, [&](ValueId input) { return element_count(graph[input].shape); });
  const Shape& shape = graph[largest].shape;
  const bool has_own_batch = shape.size() > 1 && shape.front() > 1;
  return has_own_batch && config.batch() > 1 ? BatchLanes::images : BatchLanes::samples;
}

}  // namespace vtakit::compiler
