// A launch's elementwise layers: how their inputs broadcast, and where a table goes.

#include <algorithm>

#include "place/launch_plan.hpp"
#include "place/moves.hpp"
#include "vtakit/isa/instruction.hpp"

namespace vtakit::compiler {
namespace {

Shape with_rank_of(Shape shape, const Shape& larger) {
  shape.insert(shape.begin(), larger.size() - shape.size(), 1);
  return shape;
}

/// Whether a layer can read `small` for each part of `image`. VTA's LOAD repeats rows and columns.
bool repeats_into(const ImageShape& small, const ImageShape& image, const LaunchBuilder& builder) {
  if (!builder.config().core().features.extended) {
    return small.batch == image.batch && small.channels == image.channels;
  }
  return small.batch == image.batch || (small.batch == 1 && !builder.images_share_elements());
}

/// Whether vtax's output stage makes its bytes, and not the ALU, and so can apply a table.
bool can_take_table(const DeviceOperator& operation) {
  const Overloaded uses_output_stage{
      [](const QuantizedConvolution& convolution) {
        const auto* rescale = std::get_if<Rescale>(&convolution.stage);
        return rescale != nullptr && rescale->rounding != Rounding::litert;
      },
      [](const Pool& pool) {
        return pool.kind != Pool::Kind::mean || pool.to.rounding != Rounding::onnx;
      },
      []<OneOf<Add, Multiply, Copy, SquaredDifference, PreluLayer, Resize, Interpolate, Selection,
               ChannelMean, MatrixProduct, SoftmaxShares>
             Op>(const Op& /*op*/) { return true; },
      []<OneOf<Fill, Packing, Transposition, SoftmaxScales> Op>(const Op& /*op*/) {
        return false;
      }};
  return std::visit(uses_output_stage, operation);
}

}  // namespace

LaunchPlan::Taken LaunchPlan::add_elementwise(const Node& node, const DeviceOperator& operation) {
  const Shape shape = broadcast_shape(shape_of(node.inputs[0]), shape_of(node.inputs[1]));
  const auto is_whole = [&](ValueId value) {
    return element_count(shape_of(value)) == element_count(shape);
  };
  const auto is_repeated_on_device = [&](ValueId value) {
    return !is_whole(value) && (computes(value) || config().core().features.extended);
  };
  const auto fits_true_shape = [&](ValueId value) {
    const ImageShape own = as_image(with_rank_of(shape_of(value), shape));
    const bool can_repeat = config().core().features.extended && !builder_.images_share_elements();
    return !computes(value) ||
           (can_read(value, own) && (can_repeat || repeats_into(own, as_image(shape), builder_)));
  };
  if (std::ranges::any_of(node.inputs, is_repeated_on_device) &&
      std::ranges::all_of(node.inputs, fits_true_shape)) {
    const TensorId a = read_broadcast(node.inputs[0], shape);
    const TensorId b = read_broadcast(node.inputs[1], shape);
    return builder_.add_layer(operation, {a, b}, as_image(shape));
  }

  // Element by element, any image of the right size will do. The host repeats what is smaller.
  ImageShape image = as_image(shape);
  for (const ValueId input : node.inputs) {
    if (is_whole(input)) image = image_of(input).value_or(image);
  }
  for (const ValueId input : node.inputs) {
    if (computes(input) && !(is_whole(input) && can_read(input, image))) return std::nullopt;
  }
  std::vector<TensorId> sources;
  sources.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) {
    sources.push_back(read(input, image, is_whole(input) ? std::nullopt : std::optional(shape)));
  }
  return builder_.add_layer(operation, sources, image);
}

TensorId LaunchPlan::read_broadcast(ValueId value, const Shape& shape) {
  const ImageShape image = as_image(shape);
  Shape own = with_rank_of(shape_of(value), shape);
  if (!computes(value)) {
    // The host repeats it where the device would not.
    if (!repeats_into(as_image(own), image, builder_)) own = shape;
    own.back() = shape.back();
    const bool is_same = element_count(own) == element_count(shape_of(value));
    return read(value, as_image(own), is_same ? std::nullopt : std::optional(own));
  }
  TensorId small = read(value, as_image(own));
  if (!repeats_into(as_image(own), image, builder_)) {
    // Only some of the axes that make up the images are repeated.
    Shape times(shape.size(), 1);
    for (std::size_t axis = 0; axis + 3 < shape.size(); ++axis)
      times[axis] = shape[axis] / own[axis];
    small = repeated(builder_, small, own, times);
  }
  if (own.back() == image.channels) return small;

  // One channel is spread over a block, which then stands for every block.
  const int64_t lanes = std::min(image.channels, config().block());
  const auto [spread, is_new] = spread_.try_emplace({small, lanes});
  if (is_new) spread->second = selected(builder_, small, std::vector<int64_t>(lanes));
  return spread->second;
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const Prelu& prelu) {
  const Taken result = add_elementwise(node, PreluLayer{prelu});
  const Value& slopes = (*graph_)[node.inputs[1]];
  if (!result || !slopes.constant) return result;
  const std::vector<int8_t>& values = std::get<Tensor<int8_t>>(*slopes.constant).values;
  const int64_t count = std::ssize(values);
  if (count == 1 ||
      (count == slopes.shape.back() && count == builder_.image_of(*result).channels)) {
    std::get<PreluLayer>(builder_.launch().layers.back().operation).channel_slopes = values;
  }
  return result;
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const Lookup& lookup) {
  const TensorId source = computed_.at(node.inputs.front());
  const auto taker = table_takers_.find(node.inputs.front());
  if (taker == table_takers_.end()) {
    const TensorId copy = builder_.copy(source);
    builder_.launch().layers.back().table = lookup;
    return copy;
  }
  std::optional<Lookup>& table = builder_.launch().layers[taker->second].table;
  table = table ? table->followed_by(lookup) : lookup;
  builder_.launch().tensors[source].value = node.output;
  return source;
}

// A table commutes with any move, so it can go back through a node that only moves its input.
void LaunchPlan::note_table_taker(const Node& node, TensorId result) {
  if (!(*sole_readers_)[node.output]) return;
  const std::vector<DeviceLayer>& layers = builder_.launch().layers;
  const bool only_moves = std::holds_alternative<Reshape>(node.operation) ||
                          std::holds_alternative<Transpose>(node.operation) ||
                          std::holds_alternative<StridedSlice>(node.operation) ||
                          std::holds_alternative<Lookup>(node.operation);
  const auto earlier = table_takers_.find(node.inputs.front());
  if (only_moves && earlier != table_takers_.end()) {
    table_takers_[node.output] = earlier->second;
  } else if (!layers.empty() && layers.back().node == nodes_.back() &&
             layers.back().output == result && can_take_table(layers.back().operation)) {
    table_takers_[node.output] = layers.size() - 1;
  }
}

}  // namespace vtakit::compiler
