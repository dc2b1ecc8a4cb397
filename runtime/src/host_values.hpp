#pragma once

#include "vtakit/runtime/graph.hpp"

namespace vtakit::stepping {

/// The tensors that the host holds during a run, indexed by ValueId.
class HostValues {
 public:
  explicit HostValues(const Graph& graph) : graph_(graph), held_(graph.values().size()) {}

  const AnyTensor& operator[](ValueId id) const {
    return graph_[id].constant ? *graph_[id].constant : held_[id];
  }
  /// Gives the tensor the shape that the graph has for it.
  void set(ValueId id, AnyTensor tensor) {
    shape_of(held_[id] = std::move(tensor)) = graph_[id].shape;
  }
  AnyTensor& make(ValueId id) { return held_[id] = zeros(graph_[id].type, graph_[id].shape); }
  void forget(ValueId id) { held_[id] = {}; }

 private:
  const Graph& graph_;
  std::vector<AnyTensor> held_;
};

}  // namespace vtakit::stepping
