#pragma once

#include "place/place.hpp"
#include "tile/tensor_layout.hpp"
#include "vtakit/isa/program.hpp"
#include "vtakit/runtime/layer_info.hpp"
#include "vtakit/runtime/stages.hpp"

namespace vtakit::compiler {

/// A launch's program, and how the host exchanges tensors with it.
struct CompiledLaunch {
  struct TensorInMemory {
    TensorLayout layout;
    /// Of its array.
    int64_t address = 0;
  };

  Program program;
  /// The graph's node for each of the program's layers.
  std::vector<std::size_t> nodes;
  std::vector<TensorInMemory> tensors;
  std::vector<Feed> feeds;
  std::vector<Result> results;
};

struct CompiledGraph {
  /// After the passes.
  Graph graph;
  BatchLanes lanes;
  /// One for each of its nodes.
  std::vector<LayerInfo> layers;
  std::vector<std::variant<HostLayer, FloatLayers, CompiledLaunch>> steps;
};

/// Throws UnsupportedError for a graph that is over a limit, and InputError for a forced tiling
/// that does not fit.
CompiledGraph compile(Graph graph, const Config& config, const Printout& printout = {});

}  // namespace vtakit::compiler
