#include "place/launch_plan.hpp"

#include <algorithm>
#include <set>

#include "place/moves.hpp"

namespace vtakit::compiler {
namespace {

/// A LOAD can repeat rows and columns, but not lanes.
bool repeats_into(const ImageShape& small, const ImageShape& image) {
  return small.batch == image.batch && small.channels == image.channels;
}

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

/// Whether vtax's output stage makes its bytes, and not the ALU, and so can apply a table.
bool can_take_table(const DeviceLayer& layer) {
  const Overloaded uses_output_stage{
      [](const QuantizedConvolution& convolution) {
        const auto* rescale = std::get_if<Rescale>(&convolution.stage);
        return rescale != nullptr && rescale->rounding != Rounding::litert;
      },
      [](const Pool& pool) {
        return pool.kind != Pool::Kind::mean || pool.to.rounding != Rounding::onnx;
      },
      [](const Add& /*add*/) { return true; },
      [](const Multiply& /*multiply*/) { return true; },
      [](const Resize& /*resize*/) { return true; },
      [](const Lookup& /*lookup*/) { return false; }};
  return std::visit(uses_output_stage, layer.operation);
}

}  // namespace

bool LaunchPlan::take(std::size_t index) {
  const Node& node = graph_->nodes()[index];
  const auto result = std::visit(
      [&]<class Op>(const Op& operation) -> std::optional<TensorId> {
        if constexpr (HostOnly<Op>) {
          throw InternalError("a launch was offered " + describe(node.op, node.name));
        } else {
          return add(index, node, operation);
        }
      },
      node.operation);
  if (!result) return false;
  computed_.emplace(node.output, *result);
  nodes_.push_back(index);
  return true;
}

bool LaunchPlan::computes_any(const std::vector<ValueId>& values) const {
  return std::ranges::any_of(values, [&](ValueId value) { return computes(value); });
}

PlacedLaunch LaunchPlan::close(const std::function<bool(ValueId)>& is_needed) {
  for (const auto& [value, tensor] : computed_) {
    if (is_needed(value)) launch_.results.push_back({value, tensor});
  }
  return std::move(launch_);
}

std::optional<TensorId> LaunchPlan::add(std::size_t /*index*/, const Node& node,
                                        const Reshape& /*reshape*/) {
  return computed_.at(node.inputs.front());
}

// Only its readers can do it.
std::optional<TensorId> LaunchPlan::add(std::size_t /*index*/, const Node& /*node*/,
                                        const Pad& /*pad*/) {
  return std::nullopt;
}

// Only its convolution can do it.
std::optional<TensorId> LaunchPlan::add(std::size_t /*index*/, const Node& /*node*/,
                                        const Rescale& /*rescale*/) {
  return std::nullopt;
}

std::optional<TensorId> LaunchPlan::add(std::size_t index, const Node& node,
                                        QuantizedConvolution convolution) {
  Convolution& layer = convolution.layer;
  const ValueId input = node.inputs.front();
  if (!can_read(input, layer.input) && !read_unflattened(layer, *image_of(input))) {
    return std::nullopt;
  }

  const bool keeps_taps = computes(input) || convolution.tiling.taps.value_or(Extent{}) != Extent{};
  const auto folding = keeps_taps ? std::nullopt : TapFolding::apply_to(layer, config_->block());
  const TensorId source = folding ? add_tensor(input, layer.input) : read(input, layer.input);
  if (folding) launch_.feeds.push_back({.value = input, .tensor = source, .folding = folding});
  const TensorId output = add_tensor(node.output, layer.output());
  launch_.layers.push_back({index, std::move(convolution), {source}, output});
  return output;
}

std::optional<TensorId> LaunchPlan::add(std::size_t index, const Node& node, const Pool& pool) {
  if (!can_read(node.inputs.front(), pool.input)) return std::nullopt;
  const TensorId source = read(node.inputs.front(), pool.input);
  const TensorId output = add_tensor(node.output, pool.window.output(pool.input));
  launch_.layers.push_back({index, pool, {source}, output});
  return output;
}

std::optional<TensorId> LaunchPlan::add_elementwise(std::size_t index, const Node& node,
                                                    const DeviceOperator& operation) {
  const auto shape_of = [&](ValueId value) { return (*graph_)[value].shape; };
  const Shape shape = broadcast_shape(shape_of(node.inputs[0]), shape_of(node.inputs[1]));
  const auto is_whole = [&](ValueId value) {
    return element_count(shape_of(value)) == element_count(shape);
  };

  // Element by element, any image of the right size will do.
  ImageShape image = as_image(shape);
  for (const ValueId input : node.inputs) {
    if (is_whole(input)) image = image_of(input).value_or(image);
  }
  for (const ValueId input : node.inputs) {
    if (!image_of(input) || can_read(input, image)) continue;
    const ImageShape small = as_image(shape_of(input));
    if (image != as_image(shape) || !can_read(input, small) || !repeats_into(small, image)) {
      return std::nullopt;
    }
  }

  std::vector<TensorId> sources;
  sources.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) {
    sources.push_back(read(input, image, is_whole(input) ? std::nullopt : std::optional(shape)));
  }
  const TensorId output = add_tensor(node.output, image);
  launch_.layers.push_back({index, operation, sources, output});
  return output;
}

std::optional<TensorId> LaunchPlan::add(std::size_t index, const Node& node, const Lookup& lookup) {
  const ValueId input = node.inputs.front();
  const TensorId source = computed_.at(input);
  // Each layer makes the next tensor, so they are in order.
  const auto producer = std::ranges::lower_bound(launch_.layers, source, {}, &DeviceLayer::output);
  if ((*sole_readers_)[input] && launch_.tensors[source].value == input &&
      producer != launch_.layers.end() && producer->output == source && can_take_table(*producer)) {
    Lookup table = producer->table.value_or(lookup);
    if (producer->table) {
      for (uint8_t& entry : table.table) entry = lookup.table[entry];
    }
    producer->table = table;
    launch_.tensors[source].value = node.output;
    return source;
  }
  const TensorId output = add_tensor(node.output, *image_of(input));
  launch_.layers.push_back({index, lookup, {source}, output});
  return output;
}

std::optional<TensorId> LaunchPlan::add(std::size_t index, const Node& node,
                                        const Concatenate& concatenate) {
  const Shape& first_shape = (*graph_)[node.inputs.front()].shape;
  const ImageAxis axis = image_axis(concatenate.axis, std::ssize(first_shape)).value();
  const auto length_of = [&](ValueId part) { return as_image((*graph_)[part].shape).*axis; };

  // Along the channels it does not matter how the pixels are arranged.
  ImageShape image = as_image(first_shape);
  for (const ValueId part : node.inputs) {
    if (axis == &ImageShape::channels && image_of(part) &&
        image_of(part)->channels == length_of(part)) {
      image = *image_of(part);
    }
  }
  const auto image_with = [&](int64_t length) {
    image.*axis = length;
    return image;
  };
  // Within one row, a part's own rows can follow each other, as those of a detector's heads do.
  const auto fits = [&](ValueId part, const ImageShape& extent) {
    const ImageShape own = image_of(part).value_or(extent);
    return own == extent || (extent.height == 1 && ImageShape{own.batch, 1, own.height * own.width,
                                                              own.channels} == extent);
  };
  for (const ValueId part : node.inputs) {
    if (!fits(part, image_with(length_of(part)))) return std::nullopt;
  }

  std::vector<Joined> parts;
  std::set<TensorId> claimed;
  for (const ValueId part : node.inputs) {
    const ImageShape extent = image_with(length_of(part));
    const auto computed = computed_.find(part);
    if (computed == computed_.end()) {
      parts.push_back({add_tensor(part, extent), extent});
      launch_.feeds.push_back({part, parts.back().tensor});
      continue;
    }
    const TensorId source = computed->second;
    const DeviceTensor tensor = launch_.tensors[source];
    if (!tensor.part_of && !tensor.view_of && claimed.insert(source).second) {
      parts.push_back({source, extent});
    } else {
      // It lies elsewhere already, and a pool of one pixel copies it.
      parts.push_back({add_tensor(part, tensor.image), extent});
      launch_.layers.push_back({index, Pool{.input = tensor.image}, {source}, parts.back().tensor});
    }
  }
  return join(index, node, parts, axis);
}

TensorId LaunchPlan::join(std::size_t index, const Node& node, const std::vector<Joined>& parts,
                          ImageAxis axis) {
  const TensorId whole = launch_.tensors.size();
  const bool joins_channels = axis == &ImageShape::channels;
  ImageShape image = parts.front().extent;
  ImageShape corner{0, 0, 0, 0};
  std::vector<int64_t> channels;
  for (const auto& [part, extent] : parts) {
    const int64_t length = extent.*axis;
    launch_.tensors[part].part_of = {whole, corner, extent};
    for (int64_t i = 0; joins_channels && i < length; ++i) channels.push_back(corner.channels + i);
    image.*axis = corner.*axis + length;
    corner.*axis += joins_channels ? round_up(length, config_->block()) : length;
  }
  add_tensor(node.output, image);
  const bool has_gaps = joins_channels && std::ssize(channels) < image.channels;
  return has_gaps ? add_selection(index, node, whole, channels) : whole;
}

TensorId LaunchPlan::add_selection(std::size_t index, const Node& node, TensorId source,
                                   std::span<const int64_t> channels) {
  QuantizedConvolution selection = select_channels(launch_.tensors[source].image, channels);
  const TensorId output = add_tensor(node.output, selection.layer.output());
  launch_.layers.push_back({index, std::move(selection), {source}, output});
  return output;
}

std::optional<TensorId> LaunchPlan::add(std::size_t index, const Node& node,
                                        const StridedSlice& slice) {
  const ValueId input = node.inputs.front();
  const ImageShape image = as_image((*graph_)[input].shape);
  if (!can_read(input, image)) return std::nullopt;
  const TensorId source = read(input, image);
  const StridedSlice::Range& rows = slice.ranges[1];
  const StridedSlice::Range& columns = slice.ranges[2];
  const auto [first, count, step] = slice.ranges[3];

  // A view of the blocks that hold its channels.
  const auto [lowest, highest] = std::minmax({first, first + (count - 1) * step});
  const int64_t begin = lowest - lowest % config_->block();
  const TensorId view =
      add_tensor(node.output, {image.batch, rows.count, columns.count, highest + 1 - begin});
  launch_.tensors[view].view_of = {source, rows, columns, begin};
  if (first == begin && (step == 1 || count == 1)) return view;

  std::vector<int64_t> channels(count);
  for (int64_t i = 0; i < count; ++i) channels[i] = first + i * step - begin;
  return add_selection(index, node, view, channels);
}

std::optional<TensorId> LaunchPlan::add(std::size_t index, const Node& node, const Resize& resize) {
  const ValueId input = node.inputs.front();
  ImageShape image = as_image((*graph_)[input].shape);
  if (!can_read(input, image)) return std::nullopt;
  const TensorId source = read(input, image);
  image.height = std::ssize(resize.rows);
  image.width = std::ssize(resize.columns);
  const TensorId output = add_tensor(node.output, image);
  launch_.layers.push_back({index, resize, {source}, output});
  return output;
}

std::optional<ImageShape> LaunchPlan::image_of(ValueId value) const {
  const auto found = computed_.find(value);
  return found != computed_.end() ? std::optional(launch_.tensors[found->second].image)
                                  : std::nullopt;
}

TensorId LaunchPlan::read(ValueId value, const ImageShape& image,
                          const std::optional<Shape>& broadcast_to) {
  if (const auto found = computed_.find(value); found != computed_.end()) return found->second;
  const auto [fed, is_new] = fed_.try_emplace({value, image, broadcast_to}, launch_.tensors.size());
  if (is_new) launch_.feeds.push_back({value, add_tensor(value, image), broadcast_to});
  return fed->second;
}

TensorId LaunchPlan::add_tensor(ValueId value, const ImageShape& image) {
  launch_.tensors.push_back({value, image, size_of((*graph_)[value].type)});
  return launch_.tensors.size() - 1;
}

}  // namespace vtakit::compiler
