// Windows over images, and the layers that have one.

#include <algorithm>

#include <fmt/format.h>

#include "check_limit.hpp"
#include "onnx/layer.hpp"
#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

enum class AutoPad : uint8_t { none, valid, same_upper, same_lower };

AutoPad read_auto_pad(OperatorReader& op) {
  return static_cast<AutoPad>(
      op.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

void check_list(std::string_view name, const Integers& values, std::size_t count, int64_t least) {
  if (values.size() != count) {
    OperatorReader::refuse(name,
                           fmt::format("has {} values, but must have {}", values.size(), count));
  }
  for (const int64_t value : values) {
    check_limit(describe("a value of", name), value, least, max_tensor_elements);
  }
}

/// `least` is also the default, and the height of a window with one axis.
Extent extent_of(std::string_view name, const Integers& values, const LazyTensor& image,
                 int64_t least) {
  check_list(name, values, image.rank() - 2, least);
  return {values.size() == 2 ? values.front() : least, values.back()};
}

Extent read_extent(OperatorReader& op, std::string_view name, const LazyTensor& image,
                   int64_t least) {
  return extent_of(name, op.attribute<Integers>(name, Integers(image.rank() - 2, least)), image,
                   least);
}

/// With the padding that "pads" gives.
Window read_explicit_window(OperatorReader& op, const LazyTensor& image, const Integers& kernel) {
  Window window{extent_of("kernel_shape", kernel, image, 1), read_extent(op, "strides", image, 1),
                read_extent(op, "dilations", image, 1)};
  if (const auto* found = op.find<Integers>("pads")) {
    const Integers& pads = *found;
    check_list("pads", pads, 2 * kernel.size(), 0);
    window.padding = kernel.size() == 2 ? Padding{pads[0], pads[2], pads[1], pads[3]}
                                        : Padding{0, 0, pads[0], pads[1]};
  }
  if (read_auto_pad(op) != AutoPad::none && window.padding != Padding{}) {
    OperatorReader::refuse("pads", "cannot be given together with auto_pad");
  }
  return window;
}

/// The two sides of each axis change places.
Padding mirrored(const Padding& padding) {
  return {padding.bottom, padding.top, padding.right, padding.left};
}

ImageShape image_shape(const LazyTensor& image) {
  return as_image(permuted(as_nchw(image).shape, nchw_to_nhwc));
}

Integers read_kernel(OperatorReader& op, const LazyTensor& x, const LazyTensor& weights) {
  as_nchw(x);
  if (weights.rank() != x.rank()) {
    throw InputError(fmt::format("its weights are {}, but its input is {}",
                                 to_string(weights.shape), to_string(x.shape)));
  }
  Integers kernel(weights.shape.begin() + 2, weights.shape.end());
  if (op.attribute<Integers>("kernel_shape", kernel) != kernel) {
    OperatorReader::refuse("kernel_shape", "does not match the weights");
  }
  return kernel;
}

/// Completes a layer that has its weights. `output_padding` makes it a transposed one.
Layer over_image(OperatorReader& op, Layer layer, const Window& window,
                 std::optional<Extent> output_padding = {}) {
  const auto complete = [&](auto& convolution) {
    convolution.input = image_shape(layer.source);
    convolution.stride = window.stride;
    convolution.dilation = window.dilation;
    convolution.padding = window.padding;
    convolution.groups = op.attribute<int64_t>("group", 1);
    convolution.transposed = output_padding.has_value();
    convolution.output_padding = output_padding.value_or(Extent{0, 0});
    validate(convolution);
    return convolution.output().shape();
  };
  layer.stored = std::visit(complete, layer.convolution);
  layer.input = value_of(op.builder(), as_nchw(layer.source), nchw_to_nhwc);
  layer.axes = nchw_to_nhwc;
  layer.shape = permuted(layer.stored, nhwc_to_nchw);
  if (layer.source.rank() == 3) layer.shape.erase(layer.shape.begin() + 2);
  return layer;
}

Layer forward_layer(OperatorReader& op, const LazyTensor& x, const LazyTensor& weights) {
  const Window window = read_window(op, x, read_kernel(op, x, weights));
  return over_image(op, layer_with(op, x, transposed(op.builder(), as_nchw(weights), nchw_to_nhwc)),
                    window);
}

/// Sets the padding of a transposed layer if the size of its output is given instead.
void fit_output(OperatorReader& op, const LazyTensor& x, Window& window, Extent& extra) {
  const AutoPad auto_pad = read_auto_pad(op);
  const ImageShape input = image_shape(x);
  Extent wanted{input.height * window.stride.height, input.width * window.stride.width};
  const auto* given = op.find<Integers>("output_shape");
  if (given != nullptr) {
    const int64_t skipped = given->size() == x.rank() ? 2 : 0;
    wanted = extent_of("output_shape", {given->begin() + skipped, given->end()}, x, 1);
  } else if (auto_pad < AutoPad::same_upper) {
    return;
  }
  window.padding = {};
  const ImageShape whole = window.transposed_output(input, extra);
  const int64_t rows = std::max<int64_t>(whole.height - wanted.height, 0);
  const int64_t columns = std::max<int64_t>(whole.width - wanted.width, 0);
  window.padding = {rows / 2, rows - rows / 2, columns / 2, columns - columns / 2};
  if (auto_pad != AutoPad::same_upper) window.padding = mirrored(window.padding);
  if (given == nullptr) return;
  extra.height += std::max<int64_t>(wanted.height - whole.height, 0);
  extra.width += std::max<int64_t>(wanted.width - whole.width, 0);
}

Layer transposed_layer(OperatorReader& op, const LazyTensor& x, const LazyTensor& weights) {
  Window window = read_explicit_window(op, x, read_kernel(op, x, weights));
  Extent extra = read_extent(op, "output_padding", x, 0);
  fit_output(op, x, window, extra);

  // The file has channels x (filters / groups) x height x width.
  const auto groups = op.attribute<int64_t>("group", 1);
  const int64_t channels = weights.shape[0];
  const int64_t filters = weights.shape[1];
  if (groups < 1 || channels % groups != 0) {
    OperatorReader::refuse("group",
                           fmt::format("is {}, but there are {} channels", groups, channels));
  }
  const auto [height, width] = window.size;
  const LazyTensor grouped = reshaped(weights, {groups, channels / groups, filters, height, width});
  Layer layer = layer_with(op, x,
                           reshaped(transposed(op.builder(), grouped, {0, 2, 3, 4, 1}),
                                    {groups * filters, height, width, channels / groups}));
  return over_image(op, std::move(layer), window, extra);
}

LazyTensor float_layer(OperatorReader& op, LayerReader reader) {
  const LazyTensor& x = op.input(0, {DataType::float32});
  Layer layer = reader(op, x, op.input(1, {DataType::float32}));
  if (!op.has(2)) return real_result(op, std::move(layer));
  const LazyTensor& bias = op.input(2, {DataType::float32});
  const int64_t filters = layer.stored.back();
  if (bias.shape != Shape{filters}) {
    throw InputError(
        fmt::format("its bias is {}, but it has {} outputs", to_string(bias.shape), filters));
  }
  if (take_bias(op, layer, bias)) return real_result(op, std::move(layer));
  Shape along_channels(x.rank(), 1);
  along_channels[1] = filters;
  return calculate(op, Arithmetic::add, real_result(op, std::move(layer)),
                   reshaped(bias, along_channels));
}

LazyTensor conv(OperatorReader& op) { return float_layer(op, forward_layer); }
LazyTensor conv_integer(OperatorReader& op) { return integer_layer(op, forward_layer, 0); }
LazyTensor qlinear_conv(OperatorReader& op) { return qlinear_layer(op, forward_layer, 0, 8); }
LazyTensor conv_transpose(OperatorReader& op) { return float_layer(op, transposed_layer); }

}  // namespace

LazyTensor as_nchw(const LazyTensor& image) {
  if (image.rank() == 4) return image;
  if (image.rank() == 3) {
    return reshaped(image, {image.shape[0], image.shape[1], 1, image.shape[2]});
  }
  throw UnsupportedError(fmt::format(
      "its input is {}, but only images with 1 or 2 axes are supported", to_string(image.shape)));
}

LazyTensor with_rank_of(const LazyTensor& input, const LazyTensor& nchw) {
  return input.rank() == 4 ? nchw : reshaped(nchw, {nchw.shape[0], nchw.shape[1], nchw.shape[3]});
}

Window read_window(OperatorReader& op, const LazyTensor& image, const Integers& kernel) {
  const ImageShape input = image_shape(image);
  Window window = read_explicit_window(op, image, kernel);
  const AutoPad auto_pad = read_auto_pad(op);
  if (auto_pad == AutoPad::same_upper) window.padding = window.same_padding(input);
  if (auto_pad == AutoPad::same_lower) window.padding = mirrored(window.same_padding(input));
  return window;
}

std::vector<Row> convolution_rows() {
  using enum AxisUse;
  return {
      {"Conv", conv, image, becomes<QuantizedConvolution, FloatConvolution, Arithmetic>(),
       "1-D or 2-D; constant weights, in float32 or in 8 bits with scales per tensor or per "
       "filter"},
      {"ConvTranspose", conv_transpose, image,
       becomes<QuantizedConvolution, FloatConvolution, Arithmetic>(), "as Conv"},
      {"ConvInteger", conv_integer, image, becomes<QuantizedConvolution>(),
       "as Conv; the input's zero point is constant or from DynamicQuantizeLinear"},
      {"QLinearConv", qlinear_conv, image, becomes<QuantizedConvolution>(), "as Conv"},
  };
}

}  // namespace vtakit::importer::onnx
