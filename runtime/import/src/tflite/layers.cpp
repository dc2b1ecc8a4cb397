// TFLite's operators that slide a window, multiply matrices or reduce axes.

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "check_limit.hpp"
#include "importer.hpp"
#include "tensors/axes.hpp"
#include "tflite/operators.hpp"

namespace vtakit::importer::tflite {
namespace {

template <class Options>
Window window_of(const Options& options, const ImageShape& input, Extent size,
                 Extent dilation = {}) {
  Window window{size, {options.stride_h(), options.stride_w()}, dilation};
  if (options.padding() == PaddingMode::SAME) {
    window.padding = window.same_padding(input);
  } else if (options.padding() != PaddingMode::VALID) {
    throw InputError("its padding is neither SAME nor VALID");
  }
  return window;
}

/// Where the operands of a convolution are among its inputs.
struct Positions {
  std::size_t image = 0;
  std::size_t weights = 1;
  std::size_t bias = 2;
};

/// A float or a quantised layer, as its image is. `set_geometry` gets one with only its weights, as
/// the file has them, and its bias. The weights have `rank` axes, of which `filter_axis` counts
/// filters.
template <class Options>
Translation layer_of(OperatorReader& op, Positions at, std::size_t rank, int filter_axis,
                     const auto& set_geometry) {
  if (op.is_float(at.image)) {
    FloatConvolution layer;
    layer.weights = op.float_weights(at.weights, rank);
    layer.bias = op.float_bias(at.bias);
    layer.clip = op.fused_clip<Options>();
    set_geometry(layer);
    return {std::move(layer), {at.image}};
  }
  const vtakit::Quantization input = op.quantization(at.image);
  Weights weights = op.weights(at.weights, at.image, rank, filter_axis);
  Convolution layer;
  layer.weights = std::move(weights.tensor);
  layer.bias = op.bias(at.bias);
  layer.input_zero_point = input.zero_point;
  if (weights.zero_point != 0) layer.weight_zero_points = {weights.zero_point};
  set_geometry(layer);

  const vtakit::Quantization output = op.result_quantization();
  Rescale rescale{.zero_point = output.zero_point, .clamp = op.fused_clamp<Options>()};
  constexpr bool is_dense = std::is_same_v<Options, FullyConnectedOptions>;
  if (is_dense) rescale.rounding = op.rounding();
  // The integer kernels round the product to float for uint8, and in a dense layer with one scale.
  const bool rounds = rescale.rounding == Rounding::tflite &&
                      (op.is_unsigned(at.image) || (is_dense && weights.scales.size() == 1));
  for (const float scale : weights.scales) {
    rescale.scales.push_back((rounds ? input.scale * scale : double{input.scale} * scale) /
                             output.scale);
  }
  return {QuantizedConvolution{std::move(layer), rescale}, {at.image}};
}

template <class Options>
void read_window(OperatorReader& op, auto& layer) {
  const auto& options = op.required<Options>();
  layer.input = op.image(0);
  const Window window = window_of(options, layer.input, layer.window().size,
                                  {options.dilation_h(), options.dilation_w()});
  layer.stride = window.stride;
  layer.dilation = window.dilation;
  layer.padding = window.padding;
  layer.groups = std::max<int64_t>(layer.input.channels / layer.weights.shape[3], 1);
}

/// Gives `pool` its scales, if it is quantised.
Translation pooling(OperatorReader& op, Pool pool, const Clip& clip) {
  if (op.is_float()) return Translation{pool}.clipped(clip);
  pool.from = op.quantization(0);
  pool.to = op.result_quantization();
  pool.clamp = op.clamp_of(clip);
  return {pool};
}

/// The average of uint8 rounds its ties upwards, and that of int8 away from zero. So it becomes a
/// mean of the unsigned values, in the rounding whose ties go upwards. The least ratio of scales
/// over 1 makes up for an inexact 1 / count, and moves nothing that is no tie.
void round_ties_upwards(Pool& pool) {
  constexpr int64_t max_taps = 32'000;
  static_assert(255 * (0x1p-24 + 0x1p-30) < 0.5 / max_taps, "the gap beside a tie must be wider");
  check_limit("the number of pixels in the window", pool.window.size.area(), 1, max_taps);
  pool.kind = Pool::Kind::mean;
  pool.from = {1, -128};
  pool.to = {1 - 0x1p-24F, -128, Rounding::onnx};
}

Translation pool(OperatorReader& op, Pool::Kind kind) {
  const auto& options = op.required<Pool2DOptions>();
  const ImageShape image = op.image(0);
  const Window window = window_of(options, image, {options.filter_h(), options.filter_w()});
  Translation pooled = pooling(op, {kind, image, window}, op.fused_clip<Pool2DOptions>());
  const bool has_ties = window.size.area() % 2 == 0 || window.padding != Padding{};
  if (kind == Pool::Kind::average && op.is_unsigned() && has_ties) {
    round_ties_upwards(std::get<Pool>(pooled.operation));
  }
  return pooled;
}

/// The axes that a reduction takes away, in order, and the shape that it leaves.
struct Reduced {
  explicit Reduced(OperatorReader& op) {
    const Shape input = op.shape(0);
    std::set<int64_t> chosen;
    for (const int64_t axis : op.integers(1)) chosen.insert(absolute_axis(axis, input.size()));
    axes.assign(chosen.begin(), chosen.end());
    const auto* options = op.options<ReducerOptions>();
    for (int64_t axis = 0; axis < std::ssize(input); ++axis) {
      if (!chosen.contains(axis)) {
        shape.push_back(input[axis]);
      } else if (options != nullptr && options->keep_dims()) {
        shape.push_back(1);
      }
    }
  }

  Axes axes;
  Shape shape;
};

/// A pool that has the axes from `first` to `last` as the height and width of its image.
Pool pool_over_axes(const Shape& input, int64_t first, int64_t last) {
  const auto count = [&](int64_t begin, int64_t end) {
    return element_count({input.begin() + begin, input.begin() + end});
  };
  const ImageShape image{count(0, first), count(first, last), input[last],
                         count(last + 1, std::ssize(input))};
  Pool pool = Pool::global_mean(image, {}, {});
  // Where the input is an image already, it stays that one.
  if (input.size() == 4 && first == last && (first == 1 || first == 2)) {
    pool.input = as_image(input);
    pool.window.size = first == 1 ? Extent{input[1], 1} : Extent{1, input[2]};
  }
  return pool;
}

/// Axes that lie apart are first brought together, behind the first of them.
Translation reduction(OperatorReader& op, Pool::Kind kind) {
  const Reduced reduced(op);
  const Axes& axes = reduced.axes;
  Axes order = same_axes(op.shape(0).size());
  for (const int64_t axis : axes) std::erase(order, axis);
  order.insert(order.begin() + axes.front(), axes.begin(), axes.end());

  Pool pool = pool_over_axes(permuted(op.shape(0), order), axes.front(),
                             axes.front() + std::ssize(axes) - 1);
  pool.kind = kind;
  Translation pooled = pooling(op, pool, {});
  pooled.shape = reduced.shape;
  if (std::ranges::is_sorted(order)) return pooled;
  Translation together{Transpose{order}};
  together.then.push_back({pooled.operation, pooled.shape});
  return together;
}

Translation reduce_sum(OperatorReader& op) {
  const Reduced reduced(op);
  Sum sum{reduced.axes};
  if (!op.is_float()) {
    sum.from = op.quantization(0);
    sum.to = op.result_quantization();
  }
  return {.operation = sum, .shape = reduced.shape};
}

Translation conv_2d(OperatorReader& op) {
  return layer_of<Conv2DOptions>(op, Positions{}, /*rank=*/4, /*filter_axis=*/0,
                                 [&](auto& layer) { read_window<Conv2DOptions>(op, layer); });
}

// A convolution with a group for each channel, whose file has the filters along the last axis.
Translation depthwise_conv_2d(OperatorReader& op) {
  return layer_of<DepthwiseConv2DOptions>(
      op, Positions{}, /*rank=*/4, /*filter_axis=*/3, [&](auto& layer) {
        if (layer.weights.shape[0] != 1)
          throw InputError("the first axis of its weights must be 1");
        layer.weights = View(layer.weights).transposed({3, 1, 2, 0}).to_tensor();
        read_window<DepthwiseConv2DOptions>(op, layer);
      });
}

Translation transpose_conv(OperatorReader& op) {
  constexpr Positions at{.image = 2, .bias = 3};
  const Shape output = op.integers(0);
  element_count(output);
  const ImageShape size = as_image(output);
  return layer_of<TransposeConvOptions>(op, at, /*rank=*/4, /*filter_axis=*/0, [&](auto& layer) {
    // The padding at the top and left is the forward convolution's; the output's size decides the
    // rest.
    const Extent kernel = layer.window().size;
    const Window forward = window_of(op.required<TransposeConvOptions>(), size, kernel);
    layer.input = op.image(at.image);
    const ImageShape whole = Window{kernel, forward.stride}.transposed_output(layer.input, {0, 0});
    const int64_t bottom = whole.height - forward.padding.top - size.height;
    const int64_t right = whole.width - forward.padding.left - size.width;
    layer.stride = forward.stride;
    layer.padding = {forward.padding.top, std::max<int64_t>(bottom, 0), forward.padding.left,
                     std::max<int64_t>(right, 0)};
    layer.transposed = true;
    layer.output_padding = {std::max<int64_t>(-bottom, 0), std::max<int64_t>(-right, 0)};
    if (layer.output().shape() != output) {
      throw InputError(fmt::format("its output cannot be {}", to_string(output)));
    }
  });
}

// A pointwise convolution, with each row of the input as an image of one pixel.
Translation fully_connected(OperatorReader& op) {
  const auto* options = op.options<FullyConnectedOptions>();
  if (options != nullptr && options->weights_format() != 0) {
    throw UnsupportedError("shuffled weights are not supported");
  }
  Shape shape;
  Translation dense = layer_of<FullyConnectedOptions>(
      op, Positions{}, /*rank=*/2, /*filter_axis=*/0, [&](auto& layer) {
        const int64_t filters = layer.weights.shape[0];
        const int64_t depth = layer.weights.shape[1];
        layer.input = {ceil_div(element_count(op.shape(0)), depth), 1, 1, depth};
        layer.weights.shape = {filters, 1, 1, depth};
        shape = {layer.input.batch, filters};
        if (options != nullptr && options->keep_dims() && !op.shape(0).empty()) {
          shape = op.shape(0);
          shape.back() = filters;
        }
      });
  dense.shape = shape;
  return dense;
}

// Both arithmetics round it alike.
Translation batch_matmul(OperatorReader& op) {
  const auto* options = op.options<BatchMatMulOptions>();
  MatMul product{options != nullptr && options->adj_x(), options != nullptr && options->adj_y()};
  if (!op.is_float(0) || !op.is_float(1)) {
    product.a = op.quantization(0);
    product.b = op.quantization(1);
    product.product = op.result_quantization();
  }
  return {product, {0, 1}};
}

Translation max_pool_2d(OperatorReader& op) { return pool(op, Pool::Kind::max); }
Translation average_pool_2d(OperatorReader& op) { return pool(op, Pool::Kind::average); }
Translation mean(OperatorReader& op) { return reduction(op, Pool::Kind::mean); }

Translation reduce_max(OperatorReader& op) {
  op.check_scale_is_kept(0);
  return reduction(op, Pool::Kind::max);
}

// The maximum, between two mirrors that reverse the order of values.
Translation reduce_min(OperatorReader& op) {
  const vtakit::Operator mirror =
      op.is_float() ? vtakit::Operator(Map{std::negate()})
                    : Lookup::of_stored([](int32_t stored) { return -1 - stored; });
  Translation least = reduce_max(op);
  least.operands = {op.add(mirror, {0})};
  least.then.push_back({mirror});
  return least;
}

}  // namespace

std::vector<Row> layer_rows() {
  using enum BuiltinOperator;
  return {
      {CONV_2D, conv_2d, becomes<QuantizedConvolution, FloatConvolution>(),
       "any kernel, stride, dilation and groups"},
      {DEPTHWISE_CONV_2D, depthwise_conv_2d, becomes<QuantizedConvolution, FloatConvolution>(),
       "any kernel, stride, dilation and multiplier"},
      {TRANSPOSE_CONV, transpose_conv, becomes<QuantizedConvolution, FloatConvolution>(),
       "an output shape that follows from constants and shapes"},
      {FULLY_CONNECTED, fully_connected, becomes<QuantizedConvolution, FloatConvolution>(),
       "no shuffled weights; rounds as `--arithmetic` says"},
      {BATCH_MATMUL, batch_matmul, becomes<MatMul>(), "one scale for each input"},
      {MAX_POOL_2D, max_pool_2d, becomes<Pool, Clip>(), ""},
      {AVERAGE_POOL_2D, average_pool_2d, becomes<Pool, Clip>(),
       "for uint8, at most 32,000 pixels in a window that is even or padded"},
      {MEAN, mean, becomes<Transpose, Pool>(), "constant axes"},
      {REDUCE_MAX, reduce_max, becomes<Transpose, Pool>(), "constant axes; one scale in and out"},
      {REDUCE_MIN, reduce_min, becomes<Transpose, Pool, Lookup, Map>(),
       "constant axes; one scale in and out"},
      {SUM, reduce_sum, becomes<Sum>(),
       "constant axes; int8 rounds twice, as the reference kernel for uint8 does, since that for "
       "int8 is faulty in TensorFlow 2.19"},
  };
}

}  // namespace vtakit::importer::tflite
