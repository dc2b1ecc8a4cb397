// TFLite's operators that only move elements.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "check_limit.hpp"
#include "importer.hpp"
#include "tflite/operators.hpp"

namespace vtakit::importer::tflite {
namespace {

Translation join_all(OperatorReader& op, Concatenate how) {
  Translation joined{how, std::vector<std::size_t>(op.operands())};
  std::iota(joined.operands.begin(), joined.operands.end(), 0);
  for (const std::size_t position : joined.operands) op.check_scale_is_kept(position);
  return joined;
}

/// The blocks of SPACE_TO_BATCH_ND and its inverse, and their pads or crops. One spatial axis is
/// taken as the rows of an image.
struct Blocks {
  explicit Blocks(OperatorReader& op) : input(op.shape(0)) {
    if (input.size() != 3 && input.size() != 4) {
      throw UnsupportedError(
          fmt::format("its input is {}, but must have 3 or 4 axes", to_string(input)));
    }
    std::vector<int64_t> sizes = op.integers(1, input.size() - 2);
    std::vector<int64_t> amounts = op.integers(2, 2 * sizes.size());
    element_count(sizes);
    sizes.resize(2, 1);
    amounts.resize(4);
    size = {sizes[0], sizes[1]};
    margin = {amounts[0], amounts[1], amounts[2], amounts[3]};
    image = {input[0], input[1], input.size() == 4 ? input[2] : 1, input.back()};
  }

  /// What is given for each axis of the image, for each of the input's.
  template <class T>
  std::vector<T> on_axes(std::vector<T> four) const {
    if (input.size() == 3) four.erase(four.begin() + 2);
    return four;
  }

  Shape input;
  ImageShape image;
  Extent size;
  Padding margin;
};

double real_zero(const OperatorReader& op) {
  if (op.result().quantization) return op.result().quantization->zero_point;
  return op.result_type() == TensorType::UINT8 ? -128 : 0;
}

Translation reshape(OperatorReader& op) {
  const Shape input = op.shape(0);
  // A scalar's shape would be a constant without elements.
  if (op.result().shape.empty() && element_count(input) == 1) return {Reshape{}};
  if (op.operands() > 1) return {Reshape{complete_shape(op.integers(1), input)}};
  const auto sizes = to_vector(op.required<ReshapeOptions>().new_shape());
  return {Reshape{complete_shape({sizes.begin(), sizes.end()}, input)}};
}

Translation squeeze(OperatorReader& op) {
  const Shape input = op.shape(0);
  const auto* options = op.options<SqueezeOptions>();
  std::set<int64_t> axes;
  for (const int64_t axis : to_vector(options != nullptr ? options->axes() : nullptr)) {
    axes.insert(absolute_axis(axis, input.size()));
  }
  Shape kept;
  for (int64_t axis = 0; axis < std::ssize(input); ++axis) {
    if (axes.empty() ? input[axis] != 1 : !axes.contains(axis)) kept.push_back(input[axis]);
  }
  return {Reshape{kept}};
}

Translation expand_dims(OperatorReader& op) {
  Shape sizes = op.shape(0);
  sizes.insert(sizes.begin() + absolute_axis(op.integers(1, 1)[0], sizes.size() + 1), 1);
  return {Reshape{sizes}};
}

Translation transpose(OperatorReader& op) {
  Axes axes = op.integers(1);
  for (int64_t& axis : axes) axis = absolute_axis(axis, axes.size());
  return {Transpose{axes}};
}

/// Only parts of uint8 may have scales of their own. The kernel rescales them in float32.
std::size_t rescaled_part(OperatorReader& op, std::size_t position) {
  const vtakit::Quantization from = op.quantization(position);
  const vtakit::Quantization to = op.result_quantization();
  if (from == to) return position;
  const float ratio = from.scale * (1 / to.scale);
  const auto scaled = [&](int32_t stored) { return static_cast<float>(stored + 128) * ratio; };
  const auto rescale = [&](int32_t stored) {
    const float steps = std::round(scaled(stored) - scaled(from.zero_point));
    return to.zero_point + static_cast<int64_t>(std::fmin(std::fmax(steps, -512.0F), 512.0F));
  };
  return op.add(Lookup::of_stored(rescale), {position});
}

Translation concatenation(OperatorReader& op) {
  const auto& options = op.required<ConcatenationOptions>();
  if (options.activation() != Activation::NONE) {
    throw UnsupportedError("a fused activation is not supported");
  }
  const Concatenate how{absolute_axis(options.axis(), op.shape(0).size())};
  if (!op.is_unsigned() || !op.result().quantization) return join_all(op, how);
  Translation joined{how, {}};
  for (std::size_t position = 0; position < op.operands(); ++position) {
    joined.operands.push_back(rescaled_part(op, position));
  }
  return joined;
}

Translation pack(OperatorReader& op) {
  const auto* options = op.options<PackOptions>();
  const int64_t axis = options != nullptr ? options->axis() : 0;
  return join_all(op, {absolute_axis(axis, op.shape(0).size() + 1), /*new_axis=*/true});
}

Translation pad(OperatorReader& op) {
  const std::size_t rank = op.shape(0).size();
  const std::vector<int64_t> amounts = op.integers(1, 2 * rank);
  Pad padding{.value = op.operands() > 2 ? op.scalar(2) : real_zero(op)};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    padding.before.push_back(amounts[2 * axis]);
    padding.after.push_back(amounts[2 * axis + 1]);
  }
  return {padding};
}

Translation slice(OperatorReader& op) {
  const Shape input = op.shape(0);
  const std::vector<int64_t> first = op.integers(1, input.size());
  const std::vector<int64_t> count = op.integers(2, input.size());
  StridedSlice part;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    part.ranges.push_back(
        {first[axis], count[axis] == -1 ? input[axis] - first[axis] : count[axis]});
  }
  return {part};
}

Translation strided_slice(OperatorReader& op) {
  const auto& options = op.required<StridedSliceOptions>();
  if (options.ellipsis_mask() != 0 || options.new_axis_mask() != 0 || options.offset()) {
    throw UnsupportedError("ellipsis_mask, new_axis_mask and offset are not supported");
  }
  const Shape input = op.shape(0);
  const std::vector<int64_t> begins = op.integers(1);
  if (begins.size() > input.size()) throw InputError("it slices more axes than its input has");
  const std::vector<int64_t> ends = op.integers(2, begins.size());
  const std::vector<int64_t> steps = op.integers(3, begins.size());

  StridedSlice part;
  Shape kept;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const auto is_set = [&](int32_t mask) { return (mask >> axis & 1) != 0; };
    const int64_t length = input[axis];
    if (axis >= begins.size()) {
      part.ranges.push_back({0, length});
      kept.push_back(length);
      continue;
    }
    const int64_t far = steps[axis] > 0 ? INT32_MAX : INT32_MIN;
    const int64_t begin = is_set(options.begin_mask()) ? -far : begins[axis];
    if (is_set(options.shrink_axis_mask())) {
      part.ranges.push_back({slice_range(begin, INT32_MAX, 1, length).first, 1});
    } else {
      const int64_t end = is_set(options.end_mask()) ? far : ends[axis];
      kept.push_back(part.ranges.emplace_back(slice_range(begin, end, steps[axis], length)).count);
    }
  }
  return {.operation = part, .shape = kept};
}

Translation tile(OperatorReader& op) { return {Repeat{op.integers(1)}}; }

Translation fill(OperatorReader& op) {
  const Shape shape = op.integers(0);
  op.check_scale_is_kept(1);
  Translation filled{Reshape{Shape(shape.size(), 1)}, {1}};
  filled.then.push_back({Repeat{shape}});
  return filled;
}

/// `range` of one axis of an operand, and all of the others.
Translation part_of(OperatorReader& op, std::size_t position, int64_t axis,
                    StridedSlice::Range range) {
  StridedSlice part;
  for (const int64_t size : op.shape(position)) part.ranges.push_back({0, size});
  part.ranges[axis] = range;
  return {part, {position}};
}

Translation split(OperatorReader& op) {
  const int64_t axis = absolute_axis(op.integers(0, 1)[0], op.shape(1).size());
  const int64_t length = op.shape(1)[axis];
  if (length % op.outputs() != 0) {
    throw InputError(fmt::format("{} cannot be cut into {} equal parts", length, op.outputs()));
  }
  const int64_t size = length / op.outputs();
  return part_of(op, 1, axis, {op.output() * size, size});
}

Translation split_v(OperatorReader& op) {
  const int64_t axis = absolute_axis(op.integers(2, 1)[0], op.shape(0).size());
  const int64_t length = op.shape(0)[axis];
  std::vector<int64_t> sizes = op.integers(1, op.outputs());
  const auto sum_before = [&](int64_t end) {
    return std::accumulate(sizes.begin(), sizes.begin() + end, int64_t{0});
  };
  if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end()) {
    *rest += length - sum_before(op.outputs());
  }
  if (sum_before(op.outputs()) != length || std::ranges::min(sizes) < 0) {
    throw InputError(fmt::format("its sizes do not cut {} into {} parts", length, op.outputs()));
  }
  return part_of(op, 0, axis, {sum_before(op.output()), sizes[op.output()]});
}

Translation unpack(OperatorReader& op) {
  Shape shape = op.shape(0);
  const auto* options = op.options<UnpackOptions>();
  const int64_t axis = absolute_axis(options != nullptr ? options->axis() : 0, shape.size());
  check_range("the number of outputs", op.outputs(), shape[axis], shape[axis]);
  shape.erase(shape.begin() + axis);
  Translation part = part_of(op, 0, axis, {op.output(), 1});
  part.shape = shape;
  return part;
}

template <class Options>
int64_t block_size_of(OperatorReader& op) {
  const int64_t size = op.required<Options>().block_size();
  check_range("the block size", size, 1, max_resized_length);
  return size;
}

/// An image whose axes are cut into `six`, of which the middle two change places.
Translation with_blocks_swapped(const Shape& six, const Shape& result) {
  Translation swapped{Reshape{six}};
  swapped.then.push_back({Transpose{{0, 1, 3, 2, 4, 5}}, result});
  return swapped;
}

Translation depth_to_space(OperatorReader& op) {
  const auto [batch, height, width, channels] = op.image(0);
  const int64_t block = block_size_of<DepthToSpaceOptions>(op);
  const int64_t depth = ceil_div(channels, block * block);
  return with_blocks_swapped({batch, height, width, block, block, depth},
                             {batch, height * block, width * block, depth});
}

Translation space_to_depth(OperatorReader& op) {
  const auto [batch, height, width, channels] = op.image(0);
  const int64_t block = block_size_of<SpaceToDepthOptions>(op);
  const int64_t rows = ceil_div(height, block);
  const int64_t columns = ceil_div(width, block);
  return with_blocks_swapped({batch, rows, block, columns, block, channels},
                             {batch, rows, columns, block * block * channels});
}

// The converter puts these two around a dilated convolution whose batch is not fixed.

Translation space_to_batch_nd(OperatorReader& op) {
  const Blocks blocks(op);
  const auto& [batch, height, width, channels] = blocks.image;
  const auto& [top, bottom, left, right] = blocks.margin;
  const int64_t rows = ceil_div(top + height + bottom, blocks.size.height);
  const int64_t columns = ceil_div(left + width + right, blocks.size.width);
  Translation spread{Pad{blocks.on_axes<int64_t>({0, top, left, 0}),
                         blocks.on_axes<int64_t>({0, bottom, right, 0}), real_zero(op)}};
  spread.shape = {batch, rows, blocks.size.height, columns, blocks.size.width, channels};
  spread.then.push_back(
      {Transpose{{2, 4, 0, 1, 3, 5}},
       blocks.on_axes<int64_t>({blocks.size.area() * batch, rows, columns, channels})});
  return spread;
}

Translation batch_to_space_nd(OperatorReader& op) {
  const Blocks blocks(op);
  const auto& [all, height, width, channels] = blocks.image;
  const auto& [top, bottom, left, right] = blocks.margin;
  const int64_t batch = ceil_div(all, blocks.size.area());
  const int64_t rows = height * blocks.size.height;
  const int64_t columns = width * blocks.size.width;
  Translation joined{
      Reshape{{blocks.size.height, blocks.size.width, batch, height, width, channels}}};
  joined.then.push_back(
      {Transpose{{2, 3, 0, 4, 1, 5}}, blocks.on_axes<int64_t>({batch, rows, columns, channels})});
  if (blocks.margin != Padding{}) {
    joined.then.push_back({StridedSlice{blocks.on_axes<StridedSlice::Range>(
        {{0, batch}, {top, rows - top - bottom}, {left, columns - left - right}, {0, channels}})}});
  }
  return joined;
}

}  // namespace

std::vector<Row> movement_rows() {
  using enum BuiltinOperator;
  return {
      {RESHAPE, reshape, becomes<Reshape>(), "a shape that follows from constants and shapes"},
      {SQUEEZE, squeeze, becomes<Reshape>(), ""},
      {EXPAND_DIMS, expand_dims, becomes<Reshape>(), "a constant axis"},
      {TRANSPOSE, transpose, becomes<Transpose>(), "a constant order"},
      {CONCATENATION, concatenation, becomes<Lookup, Concatenate>(),
       "one scale for all, except for uint8"},
      {PACK, pack, becomes<Concatenate>(), "one scale for all"},
      {PAD, pad, becomes<Pad>(), "constant pads"},
      {PADV2, pad, becomes<Pad>(), "constant pads and value"},
      {SLICE, slice, becomes<StridedSlice>(), "constant bounds"},
      {STRIDED_SLICE, strided_slice, becomes<StridedSlice>(),
       "constant bounds; no ellipsis_mask, new_axis_mask or offset"},
      {TILE, tile, becomes<Repeat>(), "constant multiples"},
      {FILL, fill, becomes<Reshape, Repeat>(), "a shape that follows from constants and shapes"},
      {SPLIT, split, becomes<StridedSlice>(), "a constant axis", /*has_many_outputs=*/true},
      {SPLIT_V, split_v, becomes<StridedSlice>(), "a constant axis and sizes",
       /*has_many_outputs=*/true},
      {UNPACK, unpack, becomes<StridedSlice>(), "", /*has_many_outputs=*/true},
      {DEPTH_TO_SPACE, depth_to_space, becomes<Reshape, Transpose>(), ""},
      {SPACE_TO_DEPTH, space_to_depth, becomes<Reshape, Transpose>(), ""},
      {SPACE_TO_BATCH_ND, space_to_batch_nd, becomes<Pad, Transpose>(),
       "one or two spatial axes; constant blocks and pads"},
      {BATCH_TO_SPACE_ND, batch_to_space_nd, becomes<Reshape, Transpose, StridedSlice>(),
       "one or two spatial axes; constant blocks and crops"},
  };
}

}  // namespace vtakit::importer::tflite
