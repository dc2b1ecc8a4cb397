#include "onnx/layer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "onnx/translations.hpp"
#include "onnx/zero_point_correction.hpp"

namespace vtakit::importer::onnx {
namespace {

/// It leaves as much again of int32 to the sums.
constexpr double max_bias = 0x1p30;
/// In steps of the output.
constexpr double max_bias_error = 0.25;

std::vector<Quantization> filter_quantizations(const DequantizedByChannel& form,
                                               const LazyTensor& weights) {
  const int64_t filters = weights.shape.front();
  const int64_t depth = element_count(weights.shape) / filters;
  const int64_t channels = std::ssize(form.channels);
  const auto keeps_channel = [&](const Layout::Digit& digit) {
    return form.stride % (digit.stride * digit.size) == 0 ||
           digit.stride % (form.stride * channels) == 0;
  };
  const auto digits = weights.layout.by_axis({filters, depth});
  if (!digits || !std::ranges::all_of(digits->back(), keeps_channel)) {
    throw UnsupportedError(
        "the per-channel scales of its weights must be along the axis of the outputs");
  }
  std::vector<Quantization> result(filters);
  for (int64_t filter = 0; filter < filters; ++filter) {
    result[filter] =
        form.channels[weights.layout.place_of(filter * depth) / form.stride % channels];
  }
  return result;
}

LazyTensor result_of(const Layer& layer, DataType type, Storage::Form form, Label label) {
  return reshaped(lazy_tensor(type, layer.stored, layer.axes, std::move(form), label), layer.shape);
}

Convolution copy_of(GraphBuilder& builder, const Layer& layer) {
  const auto& convolution = std::get<Convolution>(layer.convolution);
  builder.charge(std::ssize(convolution.weights.values) + std::ssize(layer.sum_scales));
  return convolution;
}

ValueId add_sums(GraphBuilder& builder, const Layer& layer, Label label) {
  return builder.add(QuantizedConvolution{copy_of(builder, layer), RawSums{}}, {layer.input}, label,
                     layer.stored);
}

/// Makes the scale of a filter's sums `factor` times as large. Beside a bias that needs this, the
/// weights count for so little that their lost bits do not show.
void coarsen(Convolution& layer, int64_t filter, double factor) {
  const int64_t depth = std::ssize(layer.weights.values) / layer.filters();
  const int32_t zero = layer.weight_zero_point(filter);
  for (int8_t& weight : std::span(layer.weights.values).subspan(filter * depth, depth)) {
    weight = static_cast<int8_t>(zero + std::lround((weight - zero) / factor));
  }
}

/// None if the device's output stage cannot hold the scales and the bias.
std::optional<ValueId> add_rescaled(GraphBuilder& builder, const Layer& layer,
                                    const std::vector<double>& bias, const Quantization& to,
                                    Label label) {
  Convolution convolution = copy_of(builder, layer);
  Rescale rescale{.zero_point = to.zero_point, .rounding = Rounding::onnx};
  for (int64_t filter = 0; filter < convolution.filters(); ++filter) {
    const float sum_scale = layer.sum_scales[filter];
    double scale = sum_scale / to.scale;  // In float32, as ONNX Runtime does.
    if (sum_scale <= 0 || !std::isfinite(scale) || !std::isfinite(bias[filter]))
      return std::nullopt;
    double steps = bias[filter] / sum_scale;
    if (const double excess = std::abs(steps) / max_bias; excess > 1) {
      coarsen(convolution, filter, excess);
      steps /= excess;
      scale *= excess;
    }
    if (std::abs(steps - std::round(steps)) * scale > max_bias_error) return std::nullopt;
    convolution.bias.push_back(static_cast<int32_t>(std::round(steps)));
    rescale.scales.push_back(scale);
  }
  return builder.add(QuantizedConvolution{std::move(convolution), std::move(rescale)},
                     {layer.input}, label, layer.stored, to);
}

ValueId add_reals(GraphBuilder& builder, const Layer& layer, const std::vector<double>& bias,
                  Label label) {
  const Shape filters{std::ssize(bias)};
  const ValueId sums = builder.add(Dequantize{{.rounding = Rounding::onnx}},
                                   {add_sums(builder, layer, label)}, {"Cast", label.name});
  const ValueId sum_scales = builder.add_constant(Tensor<float>{filters, layer.sum_scales});
  const ValueId reals = builder.add(Arithmetic::multiply, {sums, sum_scales}, {"Mul", label.name});
  if (std::ranges::count(bias, 0) == filters[0]) return reals;
  const ValueId offsets = builder.add_constant(Tensor<float>{filters, {bias.begin(), bias.end()}});
  return builder.add(Arithmetic::add, {reals, offsets}, {"Add", label.name});
}

ValueId add_float(GraphBuilder& builder, const Layer& layer, FloatConvolution convolution,
                  Label label) {
  const std::span weights(convolution.weights.values);
  const std::size_t depth = weights.size() / layer.sum_scales.size();
  for (std::size_t filter = 0; const float scale : layer.sum_scales) {
    for (float& weight : weights.subspan(depth * filter++, depth)) weight *= scale;
  }
  convolution.bias.assign(layer.bias.begin(), layer.bias.end());
  return builder.add(std::move(convolution), {layer.input}, label, layer.stored);
}

/// `bias` stands in for the layer's own.
Deferred deferred(const std::shared_ptr<const Layer>& layer, const std::vector<double>& bias,
                  Label label) {
  return {
      [=](GraphBuilder& builder) { return add_reals(builder, *layer, bias, label); },
      [=](GraphBuilder& builder, const Quantization& to) {
        return add_rescaled(builder, *layer, bias, to, label);
      },
      [=](std::vector<double> more) {
        std::ranges::transform(more, bias, more.begin(), std::plus());
        return deferred(layer, more, label);
      },
  };
}

}  // namespace

Layer layer_with(OperatorReader& op, const LazyTensor& x, const LazyTensor& weights) {
  GraphBuilder& builder = op.builder();
  if (!weights.is_constant) throw UnsupportedError("its weights must be constant");
  builder.charge(8 * weights.shape.front());
  const std::optional<LazyTensor> integers = factor_integers_of(builder, x);
  const auto* whole = weights.as<Dequantized>();
  const auto* by_channel = weights.as<DequantizedByChannel>();
  if (!integers || (whole == nullptr && by_channel == nullptr)) {
    FloatConvolution convolution{.weights =
                                     std::get<Tensor<float>>(constant_elements(builder, weights))};
    return {.convolution = std::move(convolution),
            .source = x,
            .sum_scales = std::vector<float>(weights.shape.front(), 1),
            .bias = std::vector<double>(weights.shape.front())};
  }
  const ValueId stored = whole != nullptr ? whole->stored : by_channel->stored;
  if (builder[stored].type != ElementType::int8)
    throw UnsupportedError("its weights must have 8 bits");

  Layer layer{.source = *integers, .bias = std::vector<double>(weights.shape.front())};
  auto& convolution = std::get<Convolution>(layer.convolution);
  convolution.weights =
      std::get<Tensor<int8_t>>(builder.read(stored, weights.layout, weights.shape));
  convolution.input_zero_point = integers->quantization->zero_point;
  for (const Quantization& filter : whole != nullptr
                                        ? std::vector(weights.shape.front(), whole->quantization)
                                        : filter_quantizations(*by_channel, weights)) {
    convolution.weight_zero_points.push_back(filter.zero_point);
    layer.sum_scales.push_back(integers->quantization->scale * filter.scale);
  }
  return layer;
}

bool take_bias(OperatorReader& op, Layer& layer, const LazyTensor& bias) {
  if (!bias.is_constant || element_count(bias.shape) != as_image(bias.shape).channels) return false;
  const std::vector<double> numbers = numbers_of(op.builder(), bias);
  for (std::size_t i = 0; i < layer.bias.size(); ++i) layer.bias[i] = numbers[i % numbers.size()];
  return true;
}

void take_integer_bias(OperatorReader& op, Layer& layer, std::size_t index) {
  if (!op.has(index)) return;
  const std::vector<double> sums = op.numbers(index, {DataType::int32});
  const Shape& shape = op.input(index).shape;
  if (sums.size() > 1 && (sums.size() != layer.bias.size() || shape.back() != std::ssize(sums))) {
    throw InputError(
        fmt::format("its bias is {}, but it has {} outputs", to_string(shape), layer.bias.size()));
  }
  for (std::size_t i = 0; i < layer.bias.size(); ++i) {
    layer.bias[i] = sums[i % sums.size()] * layer.sum_scales[i];
  }
}

LazyTensor real_result(OperatorReader& op, Layer layer) {
  if (auto* convolution = std::get_if<FloatConvolution>(&layer.convolution)) {
    const ValueId result = add_float(op.builder(), layer, std::move(*convolution), op.label());
    return result_of(layer, DataType::float32, result, op.label());
  }
  const auto shared = std::make_shared<const Layer>(std::move(layer));
  return result_of(*shared, DataType::float32, deferred(shared, shared->bias, op.label()),
                   op.label());
}

LazyTensor qlinear_layer(OperatorReader& op, LayerReader reader, int64_t axis,
                         std::optional<std::size_t> bias) {
  op.input(0, {DataType::int8, DataType::uint8});
  const LazyTensor x = dequantize(op, 0, 1);
  Layer layer = reader(op, x, dequantize(op, 3, 4, axis));
  if (bias) take_integer_bias(op, layer, *bias);
  const LazyTensor y = real_result(op, std::move(layer));
  return quantize(op, y, 6, op.input(0).type);
}

LazyTensor integer_layer(OperatorReader& op, LayerReader reader, int64_t axis) {
  GraphBuilder& builder = op.builder();
  op.input(0, {DataType::int8, DataType::uint8});
  std::optional<ValueId> dynamic_zero_point;
  if (op.has(2)) {
    const ValueId id = value_of(builder, *op.input(2, {op.input(0).type}).storage);
    // Only DynamicQuantizeLinear gives a byte that is held as int32.
    if (builder[id].type == ElementType::int32 && builder[id].shape.empty())
      dynamic_zero_point = id;
  }
  const LazyTensor x =
      subtract_zero_point(op, 0, dynamic_zero_point ? std::nullopt : std::optional(2));
  Layer layer = reader(op, x, subtract_zero_point(op, 1, 3, axis));
  auto* convolution = std::get_if<Convolution>(&layer.convolution);
  if (convolution == nullptr) throw InputError("its input must have 8 bits");
  if (dynamic_zero_point) convolution->input_zero_point = 0;
  ValueId sums = add_sums(builder, layer, op.label());
  if (dynamic_zero_point) {
    const ValueId correction =
        add_zero_point_correction(builder, *convolution, *dynamic_zero_point, op.label());
    sums = builder.add(Arithmetic::subtract, {sums, correction}, {"Sub", op.label().name});
  }
  return result_of(layer, DataType::int32, sums, op.label());
}

}  // namespace vtakit::importer::onnx
