#include "place/launch_plan.hpp"

#include <algorithm>
#include <set>

#include "place/image_axis.hpp"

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

/// Whether vtax's output stage makes its bytes, and not the ALU, and has its table free.
bool can_take_table(const DeviceLayer& layer) {
  const Overloaded uses_output_stage{
      [](const QuantizedConvolution& convolution) {
        const auto* rescale = std::get_if<Rescale>(&convolution.stage);
        return rescale != nullptr && rescale->rounding != Rounding::litert;
      },
      [](const Pool& pool) {
        return pool.kind != Pool::Kind::mean || pool.to.rounding != Rounding::onnx;
      },
      [](const Add& /*add*/) { return true; }, [](const Multiply& /*multiply*/) { return true; },
      [](const Lookup& /*lookup*/) { return false; }};
  return !layer.table && std::visit(uses_output_stage, layer.operation);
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
    producer->table = lookup;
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
  int64_t total = 0;
  for (const ValueId part : node.inputs) {
    if (!can_read(part, image_with(length_of(part)))) return std::nullopt;
    total += length_of(part);
  }

  std::vector<TensorId> parts;
  std::set<TensorId> claimed;
  for (const ValueId part : node.inputs) {
    const ImageShape part_image = image_with(length_of(part));
    const auto computed = computed_.find(part);
    if (computed == computed_.end()) {
      launch_.feeds.push_back({part, parts.emplace_back(add_tensor(part, part_image))});
    } else if (!launch_.tensors[computed->second].part_of &&
               claimed.insert(computed->second).second) {
      parts.push_back(computed->second);
    } else {
      // It lies elsewhere already, and a pool of one pixel copies it.
      launch_.layers.push_back({index,
                                Pool{.input = part_image},
                                {computed->second},
                                parts.emplace_back(add_tensor(part, part_image))});
    }
  }
  const TensorId output = add_tensor(node.output, image_with(total));
  ImageShape corner{0, 0, 0, 0};
  for (const TensorId part : parts) {
    launch_.tensors[part].part_of = {output, corner};
    corner.*axis += launch_.tensors[part].image.*axis;
  }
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
