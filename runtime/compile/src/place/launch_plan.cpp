#include "place/launch_plan.hpp"

#include <algorithm>

#include "arithmetic/averaging.hpp"
#include "place/joined_images.hpp"
#include "place/moves.hpp"
#include "place/softmax.hpp"
#include "reach.hpp"

namespace vtakit::compiler {
namespace {

/// Makes a dense layer read `image` as it lies, with a kernel over all that was to be flattened.
/// Returns false, and changes nothing, if it cannot.
bool read_unflattened(Convolution& layer, const ImageShape& image) {
  if (!layer.shape().is_pointwise() || layer.groups != 1) return false;
  for (const Extent kernel : {Extent{1, 1}, {1, image.width}, {image.height, image.width}}) {
    if (kernel.area() * image.channels != layer.input.channels) continue;
    layer.input = image;
    layer.weights.shape = {layer.filters(), kernel.height, kernel.width, image.channels};
    layer.transposed = false;
    return true;
  }
  return false;
}

/// That is how the importers spell a reduction of the last axis.
bool is_over_single_channel(const Pool& pool) {
  return pool.input.channels == 1 && pool.window.padding == Padding{} &&
         pool.window.size == Extent{pool.input.height, pool.input.width};
}

Indexing stack_of(const Shape& matrices, const Shape& result) {
  return Indexing::dense({matrices.begin(), matrices.end() - 2})
      .broadcast({result.begin(), result.end() - 2});
}

}  // namespace

bool LaunchPlan::take(std::size_t index) {
  const Node& node = graph_->nodes()[index];
  builder_.begin_node(index, node.output);
  const Taken result = std::visit(
      [&]<class Op>(const Op& operation) -> Taken {
        if constexpr (HostOnly<Op>) {
          throw InternalError("a launch was offered " + describe(node.op, node.name));
        } else {
          return add(node, operation);
        }
      },
      node.operation);
  if (!result) return false;
  computed_.emplace(node.output, *result);
  nodes_.push_back(index);
  note_table_taker(node, *result);
  return true;
}

bool LaunchPlan::computes_any(const std::vector<ValueId>& values) const {
  return std::ranges::any_of(values, [&](ValueId value) { return computes(value); });
}

PlacedLaunch LaunchPlan::close(const std::function<bool(ValueId)>& is_needed) {
  for (const auto& [value, tensor] : computed_) {
    if (is_needed(value)) builder_.launch().results.push_back({value, tensor});
  }
  return std::move(builder_.launch());
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, QuantizedConvolution convolution) {
  Convolution& layer = convolution.layer;
  const ValueId input = node.inputs.front();
  const ImageShape image = image_of(input).value_or(layer.input);
  if (image != layer.input && !read_unflattened(layer, image) && !can_read(input, layer.input)) {
    return std::nullopt;
  }

  const bool keeps_taps = computes(input) || convolution.tiling.taps.value_or(Extent{}) != Extent{};
  const auto folding = keeps_taps ? std::nullopt : TapFolding::apply_to(layer, config().block());
  const TensorId source = folding
                              ? builder_.add_feed({.value = input, .folding = folding}, layer.input)
                              : read(input, layer.input);
  const ImageShape output = layer.output();
  return builder_.add_layer(std::move(convolution), {source}, output,
                            size_of((*graph_)[node.output].type));
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const Pool& pool) {
  const ValueId input = node.inputs.front();
  if (config().core().features.extended && is_over_single_channel(pool) &&
      image_of(input) != pool.input) {
    if (const Taken result = add_pool_over_channels(input, pool)) return result;
  }
  if (!can_read(input, pool.input)) return std::nullopt;
  return builder_.add_layer(pool, {read(input, pool.input)}, pool.window.output(pool.input));
}

LaunchPlan::Taken LaunchPlan::add_pool_over_channels(ValueId input, Pool pool) {
  const int64_t count = pool.window.size.area();
  const ImageShape rows{1, 1, pool.input.batch, count};
  if (pool.kind != Pool::Kind::max && !Averaging(pool, {count, count}).ties_to_even) {
    ImageShape image = image_of(input).value_or(rows);
    if (image.channels != count) image = rows;
    if (!can_read(input, image)) return std::nullopt;
    return builder_.add_layer(ChannelMean{pool}, {read(input, image)},
                              {image.batch, image.height, image.width, 1});
  }
  if (config().batch() > 1 || is_tiny(config()) || !can_read(input, rows)) return std::nullopt;
  const TensorId columns = swapped(builder_, read(input, rows));
  pool.input = builder_.image_of(columns);
  pool.window = {.size = {1, count}};
  return builder_.add_layer(pool, {columns}, pool.window.output(pool.input));
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const MatMul& mat_mul) {
  const Shape& a_shape = shape_of(node.inputs[0]);
  const Shape& b_shape = shape_of(node.inputs[1]);
  if (!can_read(node.inputs[0], as_image(a_shape)) ||
      !can_read(node.inputs[1], as_image(b_shape))) {
    return std::nullopt;
  }
  TensorId a = read(node.inputs[0], as_image(a_shape));
  TensorId b = read(node.inputs[1], as_image(b_shape));
  if (mat_mul.transposes_a) a = swapped(builder_, a);
  if (!mat_mul.transposes_b) b = swapped(builder_, b);

  Shape shape =
      broadcast_shape({a_shape.begin(), a_shape.end() - 2}, {b_shape.begin(), b_shape.end() - 2});
  shape.insert(shape.end(), {builder_.image_of(a).width, builder_.image_of(b).width});
  b = packed(builder_, b);
  return builder_.add_layer(
      MatrixProduct{mat_mul, stack_of(a_shape, shape), stack_of(b_shape, shape)}, {a, b},
      as_image(shape));
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const Softmax& softmax) {
  const ValueId input = node.inputs.front();
  const Shape& shape = shape_of(input);
  const ImageShape rows{1, 1, element_count(shape) / shape.back(), shape.back()};
  if (!can_read(input, rows)) return std::nullopt;
  return place_softmax(builder_, softmax, read(input, rows));
}

LaunchPlan::Taken LaunchPlan::add_resizing(const Node& node, const DeviceOperator& resize,
                                           Extent size) {
  const ValueId input = node.inputs.front();
  const ImageShape image = as_image(shape_of(input));
  if (!can_read(input, image)) return std::nullopt;
  return builder_.add_layer(resize, {read(input, image)},
                            {image.batch, size.height, size.width, image.channels});
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const Reshape& /*reshape*/) {
  return computed_.at(node.inputs.front());
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const Transpose& transpose) {
  const ValueId input = node.inputs.front();
  const Permutation permutation(shape_of(input), transpose.axes);
  if (permutation.axes.size() < 2) return computed_.at(input);
  const ImageShape image = permutation.input_image(image_of(input)->channels, config().block());
  if (!can_read(input, image)) return std::nullopt;
  return transposed(builder_, read(input, image), permutation);
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const Repeat& repeat) {
  const ValueId input = node.inputs.front();
  if (repeat.times.empty()) return computed_.at(input);
  const ImageShape image = as_image(shape_of(input));
  if (!can_read(input, image)) return std::nullopt;
  return repeated(builder_, read(input, image), shape_of(input), repeat.times);
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const StridedSlice& slice) {
  const ValueId input = node.inputs.front();
  const ImageShape image = as_image(shape_of(input));
  if (!can_read(input, image)) return std::nullopt;
  return sliced(builder_, read(input, image), shape_of(input), slice.ranges);
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const Concatenate& /*concatenate*/) {
  JoinedImages images(*graph_, node);
  const bool joins_channels = images.axis == &ImageShape::channels;
  // Along the channels it does not matter how the pixels are arranged.
  for (std::size_t i = 0; joins_channels && i < node.inputs.size(); ++i) {
    const std::optional<ImageShape> own = image_of(node.inputs[i]);
    if (!own || own->channels != images.parts[i].channels) continue;
    for (ImageShape& part : images.parts)
      part = {own->batch, own->height, own->width, part.channels};
  }
  // Within one row, a part's own rows can follow each other, as those of a detector's heads do.
  const auto image_to_read = [&](std::size_t i) {
    const ImageShape own = image_of(node.inputs[i]).value_or(images.parts[i]);
    const ImageShape in_one_row{own.batch, 1, own.height * own.width, own.channels};
    return in_one_row == images.parts[i] ? own : images.parts[i];
  };
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (!can_read(node.inputs[i], image_to_read(i))) return std::nullopt;
  }

  std::vector<LaunchBuilder::Part> parts;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const ValueId value = node.inputs[i];
    const ImageShape& extent = images.parts[i];
    parts.push_back({computes(value) ? read(value, image_to_read(i))
                                     : builder_.add_feed({.value = value}, extent),
                     extent});
  }
  return joined(builder_, parts, images.axis);
}

LaunchPlan::Taken LaunchPlan::add(const Node& node, const Pad& pad) {
  const ValueId input = node.inputs.front();
  const ImageShape image = as_image(shape_of(input));
  if (!can_read(input, image)) return std::nullopt;
  return padded(builder_, read(input, image), pad);
}

std::optional<ImageShape> LaunchPlan::image_of(ValueId value) const {
  const auto found = computed_.find(value);
  return found != computed_.end() ? std::optional(builder_.image_of(found->second)) : std::nullopt;
}

bool LaunchPlan::can_read(ValueId value, const ImageShape& image) const {
  return can_reshape(builder_, image_of(value).value_or(image), image);
}

TensorId LaunchPlan::read(ValueId value, const ImageShape& image,
                          const std::optional<Shape>& broadcast_to) {
  const auto [known, is_new] = read_.try_emplace({value, image, broadcast_to});
  if (is_new) {
    known->second = computes(value)
                        ? reshaped(builder_, computed_.at(value), image)
                        : builder_.add_feed({.value = value, .broadcast_to = broadcast_to}, image);
  }
  return known->second;
}

}  // namespace vtakit::compiler
