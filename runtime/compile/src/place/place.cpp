#include "place/place.hpp"

#include <algorithm>

#include "passes/chains.hpp"
#include "place/input_tables.hpp"
#include "place/launch_plan.hpp"
#include "place/offload.hpp"

namespace vtakit::compiler {
namespace {

/// For each node, whether it is a Pad, or a Reshape of one, that `fold_padding` left unread.
std::vector<bool> unread_pads(const Graph& graph) {
  std::vector<bool> is_padded(graph.values().size());
  for (const Node& node : graph.nodes()) {
    const ValueId input = node.inputs.front();
    is_padded[node.output] =
        (std::holds_alternative<Pad>(node.operation) && graph[input].type == ElementType::int8) ||
        (std::holds_alternative<Reshape>(node.operation) && is_padded[input]);
  }
  std::vector<bool> is_read(graph.values().size());
  for (const ValueId output : graph.outputs()) is_read[output] = true;
  std::vector<bool> unread(graph.nodes().size());
  for (std::size_t index = unread.size(); index-- > 0;) {
    const Node& node = graph.nodes()[index];
    unread[index] = is_padded[node.output] && !is_read[node.output];
    if (unread[index]) continue;
    for (const ValueId input : node.inputs) is_read[input] = true;
  }
  return unread;
}

class Placer {
 public:
  Placer(const Graph& graph, const Config& config)
      : graph_(graph),
        config_(config),
        lanes_(wanted_batch_lanes(graph, config)),
        is_unread_(unread_pads(graph)),
        is_in_tail_(graph.nodes().size()),
        float_(fuse_float_layers(graph)),
        last_reader_(graph.values().size()),
        sole_readers_(sole_readers(graph)),
        destinations_(destinations_of(graph)),
        input_tables_(graph, is_unread_, config),
        open_(graph, sole_readers_, config, lanes_) {
    result_.host_reasons.resize(graph.nodes().size());
    find_tail();
    for (std::size_t index = 0; index < graph.nodes().size(); ++index) {
      if (is_unread_[index] || float_.is_taken_over[index]) continue;
      const std::size_t time = is_in_tail_[index] ? graph.nodes().size() : index;
      for (const ValueId input : inputs_of(index)) {
        last_reader_[input] = std::max(last_reader_[input], time);
      }
    }
    for (const ValueId output : graph.outputs()) last_reader_[output] = graph.nodes().size();
  }

  Placement run() && {
    for (const bool is_tail : {false, true}) {
      for (std::size_t index = 0; index < graph_.nodes().size(); ++index) {
        if (!is_unread_[index] && is_in_tail_[index] == is_tail) place_node(index);
      }
      close_launch(graph_.nodes().size());
    }
    return std::move(result_);
  }

 private:
  /// The *tail* is the host's layers on which none of the device's depends, such as those that
  /// dequantise an early output. They run last, and so end no launch.
  void find_tail() {
    std::vector<bool> device_needs(graph_.values().size());
    for (std::size_t index = is_in_tail_.size(); index-- > 0;) {
      const Node& node = graph_.nodes()[index];
      Candidate at_best = candidate(node);
      const ElementType type = graph_[node.inputs.front()].type;
      at_best.follows_device_layer = type == ElementType::int8 || type == ElementType::int32;
      is_in_tail_[index] = !device_needs[node.output] && why_on_host(at_best);
      if (is_in_tail_[index]) continue;
      for (const ValueId input : node.inputs) device_needs[input] = true;
    }
  }

  const std::vector<ValueId>& inputs_of(std::size_t index) const {
    const auto fused = float_.groups.find(index);
    return fused != float_.groups.end() ? fused->second.inputs : graph_.nodes()[index].inputs;
  }

  Candidate candidate(const Node& node) const {
    return {graph_,
            node,
            config_,
            lanes_,
            open_.computes(node.inputs.front()),
            destinations_[node.output]};
  }

  void place_node(std::size_t index) {
    const Node& node = graph_.nodes()[index];
    if (input_tables_.can_absorb(index) && !open_.computes(argument_of(node, graph_))) {
      return input_tables_.absorb(index);
    }
    std::optional<std::string>& reason = result_.host_reasons[index];
    reason = why_on_host(candidate(node));
    if (float_.is_taken_over[index] || (!reason && open_.take(index))) return;
    // A host layer that needs nothing from the open launch runs before it, and leaves it open.
    if (open_.computes_any(inputs_of(index))) close_launch(index);
    if (!reason) reason = why_on_host(candidate(node));
    if (auto fused = float_.groups.extract(index)) {
      result_.steps.emplace_back(std::move(fused.mapped()));
    } else if (reason) {
      result_.steps.emplace_back(HostLayer{index});
    } else if (!open_.take(index)) {
      throw InternalError("an empty launch refused a layer");
    }
  }

  void close_launch(std::size_t next_node) {
    if (open_.has_layers()) {
      PlacedLaunch launch =
          open_.close([&](ValueId value) { return last_reader_[value] >= next_node; });
      input_tables_.complete(launch.feeds);
      // If no launch has several images after all, the lanes stay free for samples.
      const auto has_several = [](const DeviceTensor& tensor) { return tensor.image.batch > 1; };
      if (std::ranges::any_of(launch.tensors, has_several)) result_.lanes = lanes_;
      result_.steps.emplace_back(std::move(launch));
    } else {
      for (const std::size_t index : open_.nodes()) {
        result_.host_reasons[index] = "no layer beside it runs on the device";
        result_.steps.emplace_back(HostLayer{index});
      }
    }
    open_ = LaunchPlan(graph_, sole_readers_, config_, lanes_);
  }

  const Graph& graph_;
  const Config& config_;
  BatchLanes lanes_;
  std::vector<bool> is_unread_;
  std::vector<bool> is_in_tail_;
  FloatFusion float_;
  /// For each value, the last node that reads it; past the end for an output.
  std::vector<std::size_t> last_reader_;
  LaunchPlan::SoleReaders sole_readers_;
  std::vector<Destination> destinations_;
  InputTables input_tables_;
  LaunchPlan open_;
  Placement result_;
};

}  // namespace

Placement place(const Graph& graph, const Config& config) { return Placer(graph, config).run(); }

}  // namespace vtakit::compiler
