#pragma once

#include <map>

#include "place/launch_builder.hpp"

namespace vtakit::compiler {

/// Gathers consecutive layers into one launch, for as long as each can read the earlier ones'
/// results the way they lie in device memory, or can be moved to.
class LaunchPlan {
 public:
  /// For each value, the node that alone reads it, if there is one.
  using SoleReaders = std::vector<std::optional<std::size_t>>;

  LaunchPlan(const Graph& graph, const SoleReaders& sole_readers, const Config& config,
             BatchLanes lanes)
      : graph_(&graph), sole_readers_(&sole_readers), builder_(config, lanes) {}

  /// For a node that the device can take. Returns false, and changes nothing, if the host must
  /// first lay one of its inputs out anew.
  bool take(std::size_t index);
  bool computes(ValueId value) const { return computed_.contains(value); }
  bool computes_any(const std::vector<ValueId>& values) const;

  const std::vector<std::size_t>& nodes() const { return nodes_; }
  /// Reshapes and concatenations alone are not worth a launch.
  bool has_layers() const { return !builder_.launch().layers.empty(); }
  /// `is_needed` tells which results the host must get back. The plan is of no use afterwards.
  PlacedLaunch close(const std::function<bool(ValueId)>& is_needed);

 private:
  /// Each returns the tensor of the node's result.
  using Taken = std::optional<TensorId>;
  Taken add(const Node& node, QuantizedConvolution convolution);
  Taken add(const Node& node, const Pool& pool);
  Taken add(const Node& node, const MatMul& mat_mul);
  Taken add(const Node& node, const Softmax& softmax);
  Taken add(const Node& node, const Resize& resize) {
    return add_resizing(node, resize, {std::ssize(resize.rows), std::ssize(resize.columns)});
  }
  Taken add(const Node& node, const Interpolate& resize) {
    return add_resizing(node, resize, {std::ssize(resize.rows), std::ssize(resize.columns)});
  }

  // In launch_plan_elementwise.cpp.
  Taken add(const Node& node, const Add& sum) { return add_elementwise(node, sum); }
  Taken add(const Node& node, const Multiply& product) { return add_elementwise(node, product); }
  Taken add(const Node& node, const SquaredDifference& op) { return add_elementwise(node, op); }
  Taken add(const Node& node, const Prelu& prelu);
  Taken add(const Node& node, const Lookup& lookup);
  Taken add_elementwise(const Node& node, const DeviceOperator& operation);
  TensorId read_broadcast(ValueId value, const Shape& shape);

  Taken add(const Node& node, const Reshape& reshape);
  Taken add(const Node& node, const Transpose& transpose);
  Taken add(const Node& node, const Repeat& repeat);
  Taken add(const Node& node, const StridedSlice& slice);
  Taken add(const Node& node, const Concatenate& concatenate);
  Taken add(const Node& node, const Pad& pad);
  // Only its convolution can do it.
  static Taken add(const Node& /*node*/, const Rescale& /*rescale*/) { return std::nullopt; }

  Taken add_resizing(const Node& node, const DeviceOperator& resize, Extent size);
  Taken add_pool_over_channels(ValueId input, Pool pool);
  void note_table_taker(const Node& node, TensorId result);

  const Config& config() const { return builder_.config(); }
  const Shape& shape_of(ValueId value) const { return (*graph_)[value].shape; }
  std::optional<ImageShape> image_of(ValueId value) const;
  bool can_read(ValueId value, const ImageShape& image) const;
  /// Has the host write it, or moves it, unless that has been done before.
  TensorId read(ValueId value, const ImageShape& image,
                const std::optional<Shape>& broadcast_to = {});

  const Graph* graph_;
  const SoleReaders* sole_readers_;
  LaunchBuilder builder_;
  std::vector<std::size_t> nodes_;
  std::map<ValueId, TensorId> computed_;
  std::map<std::tuple<ValueId, ImageShape, std::optional<Shape>>, TensorId> read_;
  /// From a tensor of one channel, and a number of lanes, to the tensor that has it in all those.
  std::map<std::pair<TensorId, int64_t>, TensorId> spread_;
  /// For a value with one reader: the layer whose bytes all go there and nowhere else.
  std::map<ValueId, std::size_t> table_takers_;
};

}  // namespace vtakit::compiler
