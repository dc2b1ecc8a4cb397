#include "onnx/layer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "onnx/translations.hpp"
#include "onnx/zero_point_share.hpp"

namespace vtakit::onnx {
namespace {

/// It leaves as much again of int32 to the sums.
constexpr double max_bias = 0x1p30;
/// In steps of the output.
constexpr double max_bias_error = 0.25;

std::vector<Quantization> filter_quantizations(const DequantizedByChannel& form,
                                               const Flow& weights) {
  const int64_t filters = weights.shape.front();
  const int64_t depth = element_count(weights.shape) / filters;
  const int64_t channels = std::ssize(form.channels);
  const auto keeps_channel = [&](const Order::Digit& digit) {
    return form.stride % (digit.stride * digit.size) == 0 ||
           digit.stride % (form.stride * channels) == 0;
  };
  const auto digits = weights.order.by_axis({filters, depth});
  if (!digits || !std::ranges::all_of(digits->back(), keeps_channel)) {
    throw InputError("the per-channel scales of its weights must be along the axis of the outputs");
  }
  std::vector<Quantization> result(filters);
  for (int64_t filter = 0; filter < filters; ++filter) {
    result[filter] = form.channels[weights.order.place_of(filter * depth) / form.stride % channels];
  }
  return result;
}

Flow result_of(const Layer& layer, DataType type, Source::Form form, Label label) {
  return reshaped(flow_of(type, layer.stored, layer.axes, std::move(form), label), layer.shape);
}

Convolution copy_of(Draft& draft, const Layer& layer) {
  const auto& convolution = std::get<Convolution>(layer.convolution);
  draft.spend(std::ssize(convolution.weights.values) + std::ssize(layer.units));
  return convolution;
}

ValueId add_sums(Draft& draft, const Layer& layer, Label label) {
  return draft.add(QuantizedConvolution{copy_of(draft, layer), RawSums{}}, {layer.input}, label,
                   layer.stored);
}

/// Makes a filter's unit `factor` times as large. Beside a bias that needs this, the weights count
/// for so little that their lost bits do not show.
void coarsen(Convolution& layer, int64_t filter, double factor) {
  const int64_t depth = std::ssize(layer.weights.values) / layer.filters();
  const int32_t zero = layer.weight_zero_point(filter);
  for (int8_t& weight : std::span(layer.weights.values).subspan(filter * depth, depth)) {
    weight = static_cast<int8_t>(zero + std::lround((weight - zero) / factor));
  }
}

/// None if the device's output stage cannot hold the scales and the bias.
std::optional<ValueId> add_rescaled(Draft& draft, const Layer& layer,
                                    const std::vector<double>& bias, const Quantization& to,
                                    Label label) {
  Convolution convolution = copy_of(draft, layer);
  Rescale rescale{.zero_point = to.zero_point, .rounding = Rounding::onnx};
  for (int64_t filter = 0; filter < convolution.filters(); ++filter) {
    const float unit = layer.units[filter];
    double scale = unit / to.scale;  // In float32, as ONNX Runtime does.
    if (unit <= 0 || !std::isfinite(scale) || !std::isfinite(bias[filter])) return std::nullopt;
    double units = bias[filter] / unit;
    if (const double excess = std::abs(units) / max_bias; excess > 1) {
      coarsen(convolution, filter, excess);
      units /= excess;
      scale *= excess;
    }
    if (std::abs(units - std::round(units)) * scale > max_bias_error) return std::nullopt;
    convolution.bias.push_back(static_cast<int32_t>(std::round(units)));
    rescale.scales.push_back(scale);
  }
  return draft.add(QuantizedConvolution{std::move(convolution), std::move(rescale)}, {layer.input},
                   label, layer.stored, to);
}

ValueId add_reals(Draft& draft, const Layer& layer, const std::vector<double>& bias, Label label) {
  const Shape filters{std::ssize(bias)};
  const ValueId sums = draft.add(Dequantize{{.rounding = Rounding::onnx}},
                                 {add_sums(draft, layer, label)}, {"Cast", label.name});
  const ValueId units = draft.add_constant(Tensor<float>{filters, layer.units});
  const ValueId reals = draft.add(Arithmetic::multiply, {sums, units}, {"Mul", label.name});
  if (std::ranges::count(bias, 0) == filters[0]) return reals;
  const ValueId offsets = draft.add_constant(Tensor<float>{filters, {bias.begin(), bias.end()}});
  return draft.add(Arithmetic::add, {reals, offsets}, {"Add", label.name});
}

using Numbers = std::vector<double>;

ValueId add_float(Draft& draft, const Layer& layer, const Numbers& gains, const Numbers& bias,
                  Label label) {
  FloatConvolution convolution = std::get<FloatConvolution>(layer.convolution);
  std::vector<float>& weights = convolution.weights.values;
  draft.spend(4 * std::ssize(weights));
  const std::size_t depth = weights.size() / gains.size();
  for (std::size_t filter = 0; filter < gains.size(); ++filter) {
    for (float& weight : std::span(weights).subspan(filter * depth, depth)) {
      weight = static_cast<float>(weight * gains[filter]);
    }
  }
  convolution.bias.assign(bias.begin(), bias.end());
  return draft.add(std::move(convolution), {layer.input}, label, layer.stored);
}

std::shared_ptr<const Numbers> combined(Numbers a, const Numbers& b, const auto& operation) {
  std::ranges::transform(a, b, a.begin(), operation);
  return std::make_shared<const Numbers>(std::move(a));
}

Deferred deferred_quantized(const std::shared_ptr<const Layer>& layer,
                            const std::shared_ptr<const Numbers>& bias, Label label) {
  return {
      [=](Draft& draft) { return add_reals(draft, *layer, *bias, label); },
      [=](Draft& draft, const Quantization& to) {
        return add_rescaled(draft, *layer, *bias, to, label);
      },
      [=](const Numbers& more) {
        return deferred_quantized(layer, combined(more, *bias, std::plus()), label);
      },
  };
}

/// A batch normalisation behind it becomes a part of its weights and bias.
Deferred deferred_float(const std::shared_ptr<const Layer>& layer,
                        const std::shared_ptr<const Numbers>& gains,
                        const std::shared_ptr<const Numbers>& bias, Label label) {
  return {
      [=](Draft& draft) { return add_float(draft, *layer, *gains, *bias, label); },
      [](Draft& /*draft*/, const Quantization& /*to*/) { return std::nullopt; },
      [=](const Numbers& more) {
        return deferred_float(layer, gains, combined(more, *bias, std::plus()), label);
      },
      [=](const Numbers& by) {
        return deferred_float(layer, combined(by, *gains, std::multiplies()),
                              combined(by, *bias, std::multiplies()), label);
      },
  };
}

Deferred deferred(const std::shared_ptr<const Layer>& layer, Numbers real_bias, Label label) {
  const auto bias = std::make_shared<const Numbers>(std::move(real_bias));
  if (std::holds_alternative<Convolution>(layer->convolution)) {
    return deferred_quantized(layer, bias, label);
  }
  return deferred_float(layer,
                        std::make_shared<const Numbers>(layer->units.begin(), layer->units.end()),
                        bias, label);
}

}  // namespace

Layer layer_with(Call& call, const Flow& x, const Flow& weights) {
  Draft& draft = call.draft();
  if (!weights.is_constant) throw InputError("its weights must be constant");
  draft.spend(8 * weights.shape.front());
  const std::optional<Flow> integers = integers_of(draft, x);
  const auto* whole = weights.as<Dequantized>();
  const auto* by_channel = weights.as<DequantizedByChannel>();
  if (!integers || (whole == nullptr && by_channel == nullptr)) {
    FloatConvolution convolution{.weights = std::get<Tensor<float>>(tensor_of(draft, weights))};
    return {.convolution = std::move(convolution),
            .source = x,
            .units = std::vector<float>(weights.shape.front(), 1)};
  }
  const ValueId stored = whole != nullptr ? whole->stored : by_channel->stored;
  if (draft[stored].type != ElementType::int8) throw InputError("its weights must have 8 bits");

  Layer layer{.source = *integers};
  auto& convolution = std::get<Convolution>(layer.convolution);
  convolution.weights = std::get<Tensor<int8_t>>(draft.read(stored, weights.order, weights.shape));
  convolution.input_zero_point = integers->meaning->zero_point;
  for (const Quantization& filter : whole != nullptr
                                        ? std::vector(weights.shape.front(), whole->quantization)
                                        : filter_quantizations(*by_channel, weights)) {
    convolution.weight_zero_points.push_back(filter.zero_point);
    layer.units.push_back(integers->meaning->scale * filter.scale);
  }
  return layer;
}

Flow real_result(Call& call, Layer layer, std::optional<std::size_t> bias) {
  std::vector<double> real_bias(layer.units.size());
  if (bias && call.has(*bias)) {
    const std::vector<double> sums = call.numbers(*bias, {DataType::int32});
    const Shape& shape = call.input(*bias).shape;
    if (sums.size() > 1 && (sums.size() != real_bias.size() || shape.back() != std::ssize(sums))) {
      throw InputError(
          fmt::format("its bias is {}, but it has {} outputs", to_string(shape), real_bias.size()));
    }
    for (std::size_t i = 0; i < real_bias.size(); ++i) {
      real_bias[i] = sums[i % sums.size()] * layer.units[i];
    }
  }
  const auto shared = std::make_shared<const Layer>(std::move(layer));
  return result_of(*shared, DataType::float32, deferred(shared, std::move(real_bias), call.label()),
                   call.label());
}

Flow qlinear_layer(Call& call, LayerReader reader, int64_t axis, std::optional<std::size_t> bias) {
  call.input(0, {DataType::int8, DataType::uint8});
  const Flow x = dequantize(call, 0, 1);
  const Flow y = real_result(call, reader(call, x, dequantize(call, 3, 4, axis)), bias);
  return quantize(call, y, 6, call.input(0).type);
}

Flow integer_layer(Call& call, LayerReader reader, int64_t axis) {
  Draft& draft = call.draft();
  call.input(0, {DataType::int8, DataType::uint8});
  std::optional<ValueId> late_zero_point;
  if (call.has(2)) {
    const ValueId id = value_of(draft, *call.input(2, {call.input(0).type}).source);
    // Only DynamicQuantizeLinear gives a byte that is held as int32.
    if (draft[id].type == ElementType::int32 && draft[id].shape.empty()) late_zero_point = id;
  }
  const Flow x = subtract_zero_point(call, 0, late_zero_point ? std::nullopt : std::optional(2));
  Layer layer = reader(call, x, subtract_zero_point(call, 1, 3, axis));
  auto* convolution = std::get_if<Convolution>(&layer.convolution);
  if (convolution == nullptr) throw InputError("its input must have 8 bits");
  if (late_zero_point) convolution->input_zero_point = 0;
  ValueId sums = add_sums(draft, layer, call.label());
  if (late_zero_point) {
    const ValueId share = add_zero_point_share(draft, *convolution, *late_zero_point, call.label());
    sums = draft.add(Arithmetic::subtract, {sums, share}, {"Sub", call.label().name});
  }
  return result_of(layer, DataType::int32, sums, call.label());
}

}  // namespace vtakit::onnx
