// Between real values and integers.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "importer.hpp"
#include "onnx/translations.hpp"

namespace vtakit::onnx {
namespace {

using enum DataType;
using Channels = std::vector<Quantization>;

/// One for the tensor, or one for each channel.
Channels read_channels(Call& call, std::optional<std::size_t> scale,
                       std::optional<std::size_t> zero_point, DataType type) {
  const auto scales = scale ? call.numbers(*scale, {float32}) : std::vector{1.0};
  const auto zeros =
      zero_point && call.has(*zero_point) ? call.numbers(*zero_point, {type}) : std::vector{0.0};
  if (scales.empty() || (scales.size() != zeros.size() && scales.size() > 1 && zeros.size() > 1)) {
    throw InputError(
        fmt::format("it has {} scales and {} zero points", scales.size(), zeros.size()));
  }
  Channels channels(std::max(scales.size(), zeros.size()));
  for (std::size_t i = 0; i < channels.size(); ++i) {
    channels[i] = {static_cast<float>(scales[i % scales.size()]),
                   static_cast<int32_t>(zeros[i % zeros.size()]) + stored_zero(type),
                   Rounding::onnx};
    // The scale of a bias is a product, and may have underflowed.
    if (type != int32 || channels[i].scale != 0) validate(channels[i], stored_type(type));
  }
  return channels;
}

/// The stride of the axis that has `channels`, in ONNX's order.
int64_t channel_stride(const Flow& x, const Channels& channels, std::optional<int64_t> axis) {
  if (channels.size() == 1) return 1;
  if (!x.is_constant || !axis) {
    throw InputError(
        "per-channel scales and zero points are supported for weights only, "
        "not for activations");
  }
  const int64_t index = absolute_axis(*axis, x.rank());
  if (x.shape[index] != std::ssize(channels)) {
    throw InputError(fmt::format("it has {} scales or zero points for axis {} of {}",
                                 channels.size(), index, to_string(x.shape)));
  }
  return Indexing::dense(x.shape).strides[index];
}

Flow dequantized(Call& call, const Flow& x, Channels channels, std::optional<int64_t> axis) {
  Draft& draft = call.draft();
  const int64_t stride = channel_stride(x, channels, axis);
  if (channels.size() == 1 && (!x.is_constant || x.type != int32)) {
    const ValueId stored = value_of(draft, *x.source);
    return x.with(float32, Dequantized{stored, channels.front()}, call.label());
  }
  const Axes axes = same_axes(x.rank());
  const ValueId stored = value_of(draft, x, axes);
  if (!draft[stored].constant) throw InputError("its input must be a constant");
  Flow result = flow_of(float32, x.shape, axes,
                        DequantizedByChannel{stored, std::move(channels), stride}, call.label());
  result.is_constant = true;
  return result;
}

Flow cast_constant(Call& call, const Flow& x, DataType type) {
  std::vector<double> numbers = numbers_of(call.draft(), x);
  call.draft().spend(4 * std::ssize(numbers));
  for (double& number : numbers) {
    if (x.type == int64 && std::abs(number) >= INT32_MAX) {
      throw InputError("int64 values beyond int32 are not supported");
    }
    if (type == boolean) number = number != 0 ? 1 : 0;
    if (is_byte(type)) {
      const double lowest = -128.0 - stored_zero(type);
      number = std::trunc(number) - 256 * std::floor((std::trunc(number) - lowest) / 256);
    }
  }
  return constant_from(call.draft(), type, x.shape, [&](int64_t i) { return numbers[i]; });
}

/// Integers as the floats that they are.
Flow as_floats(Call& call, const Flow& x) {
  return dequantized(call, x, read_channels(call, {}, {}, x.type), {});
}

/// With a scale or a zero point that is known only at run time, as DynamicQuantizeLinear's are.
Flow dequantize_late(Call& call) {
  const auto single = [&](std::size_t index, DataType type) {
    const Flow& flow = call.input(index, {type});
    if (element_count(flow.shape) != 1) {
      throw InputError(call.describe_input(index) + " must have one element, or be constant");
    }
    return reshaped(flow, {});
  };
  const Flow& x = call.input(0, {int8, uint8});
  Flow steps = as_floats(call, x);
  if (call.has(2)) {
    steps = calculate(call, Arithmetic::subtract, steps, as_floats(call, single(2, x.type)));
  }
  return calculate(call, Arithmetic::multiply, steps, single(1, float32));
}

}  // namespace

Flow dequantize(Call& call, std::size_t index, std::size_t scale, std::optional<int64_t> axis) {
  const Flow& x = call.input(index, {int8, uint8, int32});
  Channels channels = read_channels(call, scale, scale + 1, x.type);
  call.draft().note_meaning(value_of(call.draft(), *x.source), channels.front());
  return dequantized(call, x, std::move(channels), axis);
}

Flow subtract_zero_point(Call& call, std::size_t index, std::optional<std::size_t> zero_point,
                         std::optional<int64_t> axis) {
  const Flow& x = call.input(index, {int8, uint8, int32});
  return dequantized(call, x, read_channels(call, {}, zero_point, x.type), axis);
}

Flow quantize(Call& call, const Flow& x, std::size_t scale, DataType type,
              std::optional<int64_t> axis) {
  if (call.has(scale + 1)) type = call.input(scale + 1, {int8, uint8}).type;
  const Channels channels = read_channels(call, scale, scale + 1, type);
  const int64_t stride = channel_stride(x, channels, axis);
  if (channels.size() == 1) {
    Flow result = quantized(call.draft(), x, channels.front(), call.label());
    result.type = type;
    return result;
  }
  const auto reals = std::get<Tensor<float>>(tensor_of(call.draft(), x));
  auto result = Tensor<int8_t>::zeros(x.shape);
  for (std::size_t i = 0; i < reals.values.size(); ++i) {
    const Quantization& channel = channels[i / stride % channels.size()];
    result.values[i] = static_cast<int8_t>(channel.quantize(reals.values[i]));
  }
  return constant_flow(call.draft(), type, std::move(result));
}

Flow quantize_linear(Call& call) {
  call.one_of("block_size", {0});
  call.one_of("precision", {0, static_cast<int64_t>(float32)});
  call.allow("saturate");  // It is for float8.
  const DataType wanted = data_type(call.attribute<int64_t>("output_dtype", 0));
  if (wanted != undefined && !is_byte(wanted)) {
    Call::refuse("output_dtype", fmt::format("is {}, which is not supported", name_of(wanted)));
  }
  if (wanted != undefined && call.has(2)) call.input(2, {wanted});
  return quantize(call, call.input(0, {float32}), 1, wanted == undefined ? uint8 : wanted,
                  call.attribute<int64_t>("axis", 1));
}

Flow dequantize_linear(Call& call) {
  call.one_of("block_size", {0});
  const DataType wanted = data_type(call.attribute<int64_t>("output_dtype", 0));
  if (wanted != undefined && wanted != float32) {
    Call::refuse("output_dtype", fmt::format("is {}, which is not supported", name_of(wanted)));
  }
  const auto axis = call.attribute<int64_t>("axis", 1);
  const auto is_late = [&](std::size_t index) {
    return call.has(index) && !call.input(index).is_constant;
  };
  return is_late(1) || is_late(2) ? dequantize_late(call) : dequantize(call, 0, 1, axis);
}

Flow dynamic_quantize_linear(Call& call) {
  using enum DynamicQuantize::Part;
  const Flow& x = call.input(0, {float32});
  const ValueId reals = value_of(call.draft(), *x.source);
  const auto add = [&](DynamicQuantize::Part part) {
    return call.draft().add(DynamicQuantize{part}, {reals}, call.label());
  };
  call.further_results() = {flow_of(float32, {}, {}, add(scale), call.label()),
                            flow_of(uint8, {}, {}, add(zero_point), call.label())};
  return x.with(uint8, add(values), call.label());
}

Flow cast(Call& call) {
  call.allow("saturate");  // These two are for float8.
  call.allow("round_mode");
  const DataType type = data_type(call.attribute<int64_t>("to"));
  const Flow& x = call.input_or_empty(0);
  if (type == x.type) return x;
  if (x.is_constant) return cast_constant(call, x, type);

  Draft& draft = call.draft();
  if (type == float32) return as_floats(call, x);
  if (is_byte(type) && is_byte(x.type)) {
    // The bits stay as ONNX sees them, so the top one changes as they are stored.
    const auto flip = Lookup::of_stored([](int32_t v) { return v < 0 ? v + 128 : v - 128; });
    return x.with(type, draft.add(flip, {value_of(draft, *x.source)}, call.label()), call.label());
  }
  if (is_byte(type) && x.type == float32) {
    const Flow whole =
        curved(draft, x, {[](float real) { return std::trunc(real); }}, call.label());
    Flow result = quantized(draft, whole, {1, stored_zero(type), Rounding::onnx}, call.label());
    result.type = type;
    return result;
  }
  throw InputError(
      fmt::format("a cast from {} to {} is not supported", name_of(x.type), name_of(type)));
}

}  // namespace vtakit::onnx
