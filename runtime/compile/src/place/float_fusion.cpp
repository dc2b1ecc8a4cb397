#include "place/float_fusion.hpp"

namespace vtakit::compiler {
namespace {

class Fuser {
 public:
  explicit Fuser(const Graph& graph)
      : graph_(graph), nodes_(graph.nodes()), folded_(nodes_.size()), uses_(graph.values().size()) {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      uses_[nodes_[index].output].writer = index;
      for (const ValueId input : nodes_[index].inputs) {
        ++uses_[input].readers;
        uses_[input].reader = index;
      }
    }
    for (const ValueId output : graph.outputs()) uses_[output].is_output = true;
  }

  FloatFusion fuse() && {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      if (is_free(index) && std::holds_alternative<FloatConvolution>(nodes_[index].operation)) {
        start_at(index);
      }
    }
    return {std::move(steps_), std::move(folded_)};
  }

 private:
  struct Use {
    std::optional<std::size_t> writer;
    std::size_t reader = 0;
    int64_t readers = 0;
    bool is_output = false;

    bool has_one_reader() const { return readers == 1 && !is_output; }
  };

  bool is_free(std::size_t index) const { return !folded_[index] && !steps_.contains(index); }

  /// The operator of the only node that reads the result so far, if it is an `Op`.
  template <class Op>
  const Op* next() const {
    const Use& use = uses_[nodes_[last_].output];
    if (!use.has_one_reader() || !is_free(use.reader)) return nullptr;
    return std::get_if<Op>(&nodes_[use.reader].operation);
  }

  void take_next() {
    folded_[last_] = true;
    last_ = uses_[nodes_[last_].output].reader;
  }

  void take_clip(FloatConvolution& layer) {
    if (const Clip* clip = next<Clip>(); clip != nullptr && layer.clip == Clip{}) {
      layer.clip = *clip;
      take_next();
    }
  }

  std::optional<ValueId> take_addition(const FloatConvolution& layer) {
    const auto* kind = next<Arithmetic>();
    if (kind == nullptr || *kind != Arithmetic::add || layer.clip != Clip{}) return std::nullopt;
    const ValueId sums = nodes_[last_].output;
    const std::vector<ValueId>& terms = nodes_[uses_[sums].reader].inputs;
    const ValueId other = terms[terms[0] == sums ? 1 : 0];
    if (graph_[other].shape != graph_[sums].shape) return std::nullopt;
    take_next();
    return other;
  }

  /// The NCHW tensor of which `image` is the transpose, if nothing else needs that transpose.
  std::optional<ValueId> take_planes(ValueId image, const ImageShape& shape) {
    const Use& use = uses_[image];
    if (!use.writer || !use.has_one_reader() || !is_free(*use.writer)) return std::nullopt;
    const Node& node = nodes_[*use.writer];
    const auto* transpose = std::get_if<Transpose>(&node.operation);
    if (transpose == nullptr || transpose->axes != nchw_to_nhwc ||
        graph_[node.inputs[0]].shape != shape_in(ImageOrder::nchw, shape)) {
      return std::nullopt;
    }
    folded_[*use.writer] = true;
    return node.inputs[0];
  }

  void start_at(std::size_t index) {
    last_ = index;
    FloatLayers group{.node = index,
                      .first = std::get<FloatConvolution>(nodes_[index].operation),
                      .inputs = nodes_[index].inputs};
    if (const auto planes = take_planes(group.inputs[0], group.first.input)) {
      group.inputs[0] = *planes;
      group.input_order = ImageOrder::nchw;
    }

    take_clip(group.first);
    const auto* following = next<FloatConvolution>();
    if (following != nullptr && group.first.shape().channels_per_group() == 1 &&
        following->shape().is_pointwise() && following->input == group.first.output()) {
      group.second = *following;
      take_next();
    }
    FloatConvolution& layer = group.second ? *group.second : group.first;
    const std::optional<ValueId> addend = take_addition(layer);
    if (addend) group.inputs.push_back(*addend);
    take_clip(layer);
    const auto* transpose = next<Transpose>();
    if (transpose != nullptr && transpose->axes == nhwc_to_nchw && !addend &&
        graph_[nodes_[last_].output].shape == layer.output().shape()) {
      group.output_order = ImageOrder::nchw;
      take_next();
    }

    group.output = nodes_[last_].output;
    steps_.emplace(last_, std::move(group));
  }

  const Graph& graph_;
  const std::vector<Node>& nodes_;
  std::vector<bool> folded_;
  std::vector<Use> uses_;
  std::map<std::size_t, FloatLayers> steps_;
  /// The last node of the step that is being made.
  std::size_t last_ = 0;
};

}  // namespace

FloatFusion fuse_float_layers(const Graph& graph) { return Fuser(graph).fuse(); }

}  // namespace vtakit::compiler
