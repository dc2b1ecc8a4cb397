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

  /// How many samples one pass through the launches takes: the config's batch, with a sample in
  /// each of its lanes. It is 1 for a network that has a use of its own for those.
  int64_t samples_at_once() const { return samples_at_once_; }
  /// One pass, with the inputs of up to that many samples. It costs the device what one sample
  /// does.
  std::vector<std::vector<AnyTensor>> run_together(Backend& backend,
                                                   std::vector<std::vector<AnyTensor>> samples);
  /// One pass without any sample, and so with nothing for the host to do. It gives `statistics`.
  void run_launches(Backend& backend) { run_together(backend, {}); }

  /// After the passes: with the same values, and perhaps more nodes (see `fit_to_core`).
  const Graph& graph() const { return graph_; }
  /// One for each node of the graph.
  const std::vector<LayerInfo>& layers() const { return layers_; }
  /// The launches, in order. Their memory holds the weights, and the inputs of the last run.
  std::vector<const Program*> programs() const;
  /// For each layer of one of those, its index among `layers`.
  std::vector<std::size_t> layers_in(int64_t launch) const;
  /// Those of the last pass, with an entry for each layer. A host layer counts no work or cycles.
  const Statistics& statistics() const { return statistics_; }

 private:
  Graph graph_;
  std::vector<LayerInfo> layers_;
  std::vector<NetworkStep> steps_;
  int64_t samples_at_once_ = 1;
  Statistics statistics_;
};

}  // namespace vtakit
