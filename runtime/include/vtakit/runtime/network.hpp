#pragma once

#include <memory>
#include <string>
#include <vector>

#include "vtakit/runtime/graph.hpp"
#include "vtakit/sim/backend.hpp"

namespace vtakit {

struct NetworkStep;

/// What the compute module spends on passes over ACC, apart from starting them.
struct AluCycles {
  /// The output stage of a convolution or a pool.
  int64_t rescale = 0;
  /// ADD, maxima, edges, and clearing the sums.
  int64_t other = 0;
};

struct LayerInfo {
  std::string name;
  std::string op;
  bool on_device = true;
  /// As the frameworks count them.
  int64_t macs = 0;
  /// For a convolution.
  std::optional<PlannedTiling> plan;
  AluCycles alu_cycles;
  /// Those of `macs` that the device skips, since their taps lie in the padding.
  int64_t skipped_macs = 0;
  /// Of its result.
  int64_t elements = 0;
  /// The index among `programs` of the one with its instructions, if it has any.
  std::optional<int64_t> launch;
};

/// A network, lowered once and run as often as wanted.
class CompiledNetwork {
 public:
  /// Throws InputError for a graph that is over a limit of the device.
  explicit CompiledNetwork(Graph graph, const Config& config = {});
  CompiledNetwork(CompiledNetwork&& other) noexcept;
  CompiledNetwork& operator=(CompiledNetwork&& other) noexcept;
  ~CompiledNetwork();

  /// Takes and gives tensors in the order of the graph's inputs and outputs. Any back end with the
  /// config's batch, block and buffer sizes will do.
  std::vector<AnyTensor> run(Backend& backend, std::vector<AnyTensor> inputs);
  /// The same on the caller's arrays, which may overlap. Only the elements of `outputs` change,
  /// and only if the run succeeds.
  void run(Backend& backend, const std::vector<AnyConstView>& inputs,
           const std::vector<AnyView>& outputs);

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
