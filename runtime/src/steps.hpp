#pragma once

// The things that the host does or starts during a run. Each takes its inputs from the host's
// values, and leaves its results there.

#include "channel_tables.hpp"
#include "compiler.hpp"
#include "host_values.hpp"
#include "vtakit/runtime/float_convolution.hpp"
#include "vtakit/runtime/network.hpp"

namespace vtakit::stepping {

class HostStep {
 public:
  explicit HostStep(const compiler::HostLayer& layer) : node_(layer.node) {}

  std::vector<ValueId> inputs(const Graph& graph) const { return graph.nodes()[node_].inputs; }
  void run(const Graph& graph, HostValues& values) const;

 private:
  std::size_t node_;
};

class FloatStep {
 public:
  FloatStep(const compiler::FloatLayers& layers, const Graph& graph);

  std::vector<ValueId> inputs(const Graph& /*graph*/) const { return inputs_; }
  void run(HostValues& values);

 private:
  CompiledFloatConvolution convolution_;
  std::vector<ValueId> inputs_;
  ValueId output_;
  FloatRun how_;
};

/// Runs as many samples at once as it has batch lanes for: see place/batch_lanes.hpp.
class LaunchStep {
 public:
  /// Writes the constant inputs into the program's memory, once, for so many lanes.
  LaunchStep(compiler::CompiledLaunch launch, const Graph& graph, int64_t lanes);

  std::vector<ValueId> inputs(const Graph& graph) const;
  Statistics run(Backend& backend, std::span<HostValues> lanes);

  const compiler::CompiledLaunch& launch() const { return launch_; }

 private:
  void write(const compiler::Feed& feed, const AnyTensor& value, int64_t lane);
  int64_t address_of(compiler::TensorId tensor, int64_t lane) const;

  compiler::CompiledLaunch launch_;
  std::map<compiler::TensorId, ChannelTables> tables_;
};

/// Uses up the steps of `compiled`.
std::vector<NetworkStep> take_steps(compiler::CompiledGraph& compiled, int64_t lanes);

}  // namespace vtakit::stepping

/// Outside that namespace, since the public header names it.
struct vtakit::NetworkStep {
  std::variant<stepping::HostStep, stepping::FloatStep, stepping::LaunchStep> action;
  /// The values that no later step reads.
  std::vector<ValueId> last_reads;
};
