#pragma once

#include <map>

#include "place/image_axis.hpp"
#include "place/place.hpp"

namespace vtakit::compiler {

/// Gathers consecutive layers into one launch, for as long as each can read the earlier ones'
/// results the way they lie in device memory.
class LaunchPlan {
 public:
  /// For each value, the node that alone reads it, if there is one.
  using SoleReaders = std::vector<std::optional<std::size_t>>;

  LaunchPlan(const Graph& graph, const SoleReaders& sole_readers, const Config& config)
      : graph_(&graph), sole_readers_(&sole_readers), config_(&config) {}

  /// For a node that the device can take. Returns false, and changes nothing, if the host must
  /// first lay one of its inputs out anew.
  bool take(std::size_t index);
  bool computes(ValueId value) const { return computed_.contains(value); }
  bool computes_any(const std::vector<ValueId>& values) const;

  const std::vector<std::size_t>& nodes() const { return nodes_; }
  /// Reshapes and concatenations alone are not worth a launch.
  bool has_layers() const { return !launch_.layers.empty(); }
  /// `is_needed` tells which results the host must get back. The plan is of no use afterwards.
  PlacedLaunch close(const std::function<bool(ValueId)>& is_needed);

 private:
  /// Each returns the tensor of the node's result.
  std::optional<TensorId> add(std::size_t index, const Node& node,
                              QuantizedConvolution convolution);
  std::optional<TensorId> add(std::size_t index, const Node& node, const Pool& pool);
  std::optional<TensorId> add(std::size_t index, const Node& node, const Add& sum) {
    return add_elementwise(index, node, sum);
  }
  std::optional<TensorId> add(std::size_t index, const Node& node, const Multiply& product) {
    return add_elementwise(index, node, product);
  }
  std::optional<TensorId> add(std::size_t index, const Node& node, const Lookup& lookup);
  std::optional<TensorId> add(std::size_t index, const Node& node, const StridedSlice& slice);
  std::optional<TensorId> add(std::size_t index, const Node& node, const Resize& resize);
  std::optional<TensorId> add(std::size_t index, const Node& node, const Concatenate& concatenate);
  std::optional<TensorId> add(std::size_t index, const Node& node, const Reshape& reshape);
  static std::optional<TensorId> add(std::size_t index, const Node& node, const Pad& pad);
  static std::optional<TensorId> add(std::size_t index, const Node& node, const Rescale& rescale);

  std::optional<TensorId> add_elementwise(std::size_t index, const Node& node,
                                          const DeviceOperator& operation);

  struct Joined {
    TensorId tensor;
    ImageShape extent;
  };
  /// The parts each begin a block. Returns a tensor without gaps between them.
  TensorId join(std::size_t index, const Node& node, const std::vector<Joined>& parts,
                ImageAxis axis);
  TensorId add_selection(std::size_t index, const Node& node, TensorId source,
                         std::span<const int64_t> channels);

  std::optional<ImageShape> image_of(ValueId value) const;
  bool can_read(ValueId value, const ImageShape& image) const {
    return image_of(value).value_or(image) == image;
  }
  TensorId read(ValueId value, const ImageShape& image,
                const std::optional<Shape>& broadcast_to = {});
  TensorId add_tensor(ValueId value, const ImageShape& image);

  const Graph* graph_;
  const SoleReaders* sole_readers_;
  const Config* config_;
  PlacedLaunch launch_;
  std::vector<std::size_t> nodes_;
  std::map<ValueId, TensorId> computed_;
  std::map<std::tuple<ValueId, ImageShape, std::optional<Shape>>, TensorId> fed_;
};

}  // namespace vtakit::compiler
