#pragma once

#include <memory>
#include <string>
#include <vector>

#include "vtakit/runtime/graph.hpp"
#include "vtakit/runtime/layer_info.hpp"
#include "vtakit/runtime/stages.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit {

struct NetworkStep;

/// A network, lowered once and run as often as wanted.
class CompiledNetwork {
 public:
  /// Throws InputError for a graph that is over a limit of the device.
  explicit CompiledNetwork(Graph graph, const Config& config = {}, const Printout& printout = {});
  CompiledNetwork(CompiledNetwork&& other) noexcept;
  CompiledNetwork& operator=(CompiledNetwork&& other) noexcept;
  ~CompiledNetwork();

  /// Takes and gives tensors in the order of the graph's inputs and outputs. Any back end with the
  /// config's batch, block and buffer sizes will do. One that computes no values needs no inputs,
  /// skips the host's layers, and gives only `statistics()`.
  std::vector<AnyTensor> run(Backend& backend, std::vector<AnyTensor> inputs);
  /// The same on the caller's arrays, which may overlap. Only the elements of `outputs` change,
  /// and only if the run succeeds.
  void run(Backend& backend, const std::vector<AnyConstView>& inputs,
           const std::vector<AnyView>& outputs);

  /// After the passes: with the same values, and perhaps more nodes (see `fit_to_core`).
  const Graph& graph() const { return graph_; }
  /// One for each node of the graph.
  const std::vector<LayerInfo>& layers() const { return layers_; }
  /// The launches, in order. Their memory holds the weights, and the inputs of the last run.
  std::vector<const Program*> programs() const;
  /// Those of the last run, with an entry for each layer. A host layer counts no work or cycles.
  const Statistics& statistics() const { return statistics_; }

 private:
  Graph graph_;
  std::vector<LayerInfo> layers_;
  std::vector<NetworkStep> steps_;
  Statistics statistics_;
};

}  // namespace vtakit
