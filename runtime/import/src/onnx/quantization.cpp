// Between real values and integers.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

using enum DataType;
using Channels = std::vector<Quantization>;

/// One for the tensor, or one for each channel.
Channels read_channels(OperatorReader& op, std::optional<std::size_t> scale,
                       std::optional<std::size_t> zero_point, DataType type) {
  const auto scales = scale ? op.numbers(*scale, {float32}) : std::vector{1.0};
  const auto zeros =
      zero_point && op.has(*zero_point) ? op.numbers(*zero_point, {type}) : std::vector{0.0};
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
int64_t channel_stride(const LazyTensor& x, const Channels& channels, std::optional<int64_t> axis) {
  if (channels.size() == 1) return 1;
  if (!x.is_constant || !axis) {
    throw UnsupportedError(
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

LazyTensor dequantized(OperatorReader& op, const LazyTensor& x, Channels channels,
                       std::optional<int64_t> axis) {
  GraphBuilder& builder = op.builder();
  const int64_t stride = channel_stride(x, channels, axis);
  if (channels.size() == 1 && (!x.is_constant || x.type != int32)) {
    const ValueId stored = value_of(builder, *x.storage);
    return x.with_storage(float32, Dequantized{stored, channels.front()}, op.label());
  }
  const Axes axes = same_axes(x.rank());
  const ValueId stored = value_of(builder, x, axes);
  if (!builder[stored].constant) throw UnsupportedError("its input must be a constant");
  LazyTensor result =
      lazy_tensor(float32, x.shape, axes, DequantizedByChannel{stored, std::move(channels), stride},
                  op.label());
  result.is_constant = true;
  return result;
}

LazyTensor cast_constant(OperatorReader& op, const LazyTensor& x, DataType type) {
  std::vector<double> numbers = numbers_of(op.builder(), x);
  op.builder().charge(4 * std::ssize(numbers));
  for (double& number : numbers) {
    if (is_byte(type)) {
      const double lowest = -128.0 - stored_zero(type);
      number = std::trunc(number) - 256 * std::floor((std::trunc(number) - lowest) / 256);
    }
  }
  return constant_from(op.builder(), type, x.shape, [&](int64_t i) { return numbers[i]; });
}

/// Integers as the floats that they are.
LazyTensor as_floats(OperatorReader& op, const LazyTensor& x) {
  return dequantized(op, x, read_channels(op, {}, {}, x.type), {});
}

/// With a scale or a zero point that is known only at run time, as DynamicQuantizeLinear's are.
LazyTensor dequantize_dynamically(OperatorReader& op) {
  const auto single = [&](std::size_t index, DataType type) {
    const LazyTensor& tensor = op.input(index, {type});
    if (element_count(tensor.shape) != 1) {
      throw UnsupportedError(op.describe_input(index) + " must have one element, or be constant");
    }
    return reshaped(tensor, {});
  };
  const LazyTensor& x = op.input(0, {int8, uint8});
  LazyTensor steps = as_floats(op, x);
  if (op.has(2)) {
    steps = calculate(op, Arithmetic::subtract, steps, as_floats(op, single(2, x.type)));
  }
  return calculate(op, Arithmetic::multiply, steps, single(1, float32));
}

LazyTensor quantize_linear(OperatorReader& op) {
  op.one_of("block_size", {0});
  op.one_of("precision", {0, static_cast<int64_t>(float32)});
  op.allow("saturate");  // It is for float8.
  const DataType wanted = data_type(op.attribute<int64_t>("output_dtype", 0));
  if (wanted != undefined && !is_byte(wanted)) {
    op.object("output_dtype", fmt::format("is {}, which is not supported", name_of(wanted)));
  }
  if (wanted != undefined && op.has(2)) op.input(2, {wanted});
  return quantize(op, op.input(0, {float32}), 1, wanted == undefined ? uint8 : wanted,
                  op.attribute<int64_t>("axis", 1));
}

LazyTensor dequantize_linear(OperatorReader& op) {
  op.one_of("block_size", {0});
  const DataType wanted = data_type(op.attribute<int64_t>("output_dtype", 0));
  if (wanted != undefined && wanted != float32) {
    op.object("output_dtype", fmt::format("is {}, which is not supported", name_of(wanted)));
  }
  const auto axis = op.attribute<int64_t>("axis", 1);
  const auto is_dynamic = [&](std::size_t index) {
    return op.has(index) && !op.input(index).is_constant;
  };
  return is_dynamic(1) || is_dynamic(2) ? dequantize_dynamically(op) : dequantize(op, 0, 1, axis);
}

LazyTensor dynamic_quantize_linear(OperatorReader& op) {
  using enum DynamicQuantize::Part;
  const LazyTensor& x = op.input(0, {float32});
  const ValueId reals = value_of(op.builder(), *x.storage);
  const auto add = [&](DynamicQuantize::Part part) {
    return op.builder().add(DynamicQuantize{part}, {reals}, op.label());
  };
  op.further_results() = {lazy_tensor(float32, {}, {}, add(scale), op.label()),
                          lazy_tensor(uint8, {}, {}, add(zero_point), op.label())};
  return x.with_storage(uint8, add(values), op.label());
}

LazyTensor cast(OperatorReader& op) {
  op.allow("saturate");  // These two are for float8.
  op.allow("round_mode");
  const DataType type = data_type(op.attribute<int64_t>("to"));
  const LazyTensor& x = op.input_or_empty(0);
  if (type == x.type) return x;
  const bool fits_double = x.type != int64 || type == float64 || !x.storage;
  if (x.is_constant && fits_double) return cast_constant(op, x, type);
  if (type == float32 && x.type != int64) return as_floats(op, x);
  if (type == boolean) return is_zero(op, is_zero(op, x));

  GraphBuilder& builder = op.builder();
  if (is_byte(type) && x.type == float32) {
    const LazyTensor whole =
        mapped(builder, x, [](float real) { return std::trunc(real); }, op.label());
    LazyTensor result =
        quantized(builder, whole, {1, stored_zero(type), Rounding::onnx}, op.label());
    result.type = type;
    return result;
  }
  if (!is_byte(type) && type != int32 && type != int64 && type != float32) {
    op.object("to", fmt::format("is {}, which is not supported", name_of(type)));
    return x;
  }
  const auto converted = [&](const Operator& operation, const LazyTensor& from) {
    const ValueId result = builder.add(operation, {value_of(builder, *from.storage)}, op.label());
    return x.with_storage(type, result, op.label());
  };
  // Between int8 and uint8 the bits stay as ONNX sees them, so the top one changes as it is stored.
  const auto flip = Lookup::of_stored([](int32_t v) { return v < 0 ? v + 128 : v - 128; });
  if (is_byte(type) && is_byte(x.type)) return converted(flip, x);
  const LazyTensor y = converted(Cast{stored_type(type)}, x.type == uint8 ? as_floats(op, x) : x);
  return type == uint8 ? converted(flip, y) : y;
}

}  // namespace

LazyTensor dequantize(OperatorReader& op, std::size_t index, std::size_t scale,
                      std::optional<int64_t> axis) {
  const LazyTensor& x = op.input(index, {int8, uint8, int32});
  Channels channels = read_channels(op, scale, scale + 1, x.type);
  op.builder().note_quantization(value_of(op.builder(), *x.storage), channels.front());
  return dequantized(op, x, std::move(channels), axis);
}

LazyTensor subtract_zero_point(OperatorReader& op, std::size_t index,
                               std::optional<std::size_t> zero_point, std::optional<int64_t> axis) {
  const LazyTensor& x = op.input(index, {int8, uint8, int32});
  return dequantized(op, x, read_channels(op, {}, zero_point, x.type), axis);
}

LazyTensor quantize(OperatorReader& op, const LazyTensor& x, std::size_t scale, DataType type,
                    std::optional<int64_t> axis) {
  if (op.has(scale + 1)) type = op.input(scale + 1, {int8, uint8}).type;
  const Channels channels = read_channels(op, scale, scale + 1, type);
  const int64_t stride = channel_stride(x, channels, axis);
  if (channels.size() == 1) {
    LazyTensor result = quantized(op.builder(), x, channels.front(), op.label());
    result.type = type;
    return result;
  }
  const auto reals = std::get<Tensor<float>>(constant_elements(op.builder(), x));
  auto result = Tensor<int8_t>::zeros(x.shape);
  for (std::size_t i = 0; i < reals.values.size(); ++i) {
    const Quantization& channel = channels[i / stride % channels.size()];
    result.values[i] = static_cast<int8_t>(channel.quantize(reals.values[i]));
  }
  return constant_tensor(op.builder(), type, std::move(result));
}

std::vector<Row> quantization_rows() {
  using enum AxisUse;
  return {
      {"Cast", cast, kept, becomes<Cast, Lookup, Map, Relation>(), "float64 only of constants"},
      {"QuantizeLinear", quantize_linear, kept, becomes<Quantize, Lookup>(),
       "int8 or uint8; constant scales, per channel for constants only; no blocks"},
      {"DequantizeLinear", dequantize_linear, kept, becomes<Dequantize, Arithmetic>(),
       "as QuantizeLinear, and int32; or a scale and zero point from DynamicQuantizeLinear"},
      {"DynamicQuantizeLinear", dynamic_quantize_linear, kept, becomes<DynamicQuantize>(), ""},
      {"com.microsoft.QuantizeLinear", quantize_linear, kept, becomes<Quantize, Lookup>(),
       "as ONNX's own"},
      {"com.microsoft.DequantizeLinear", dequantize_linear, kept, becomes<Dequantize, Arithmetic>(),
       "as ONNX's own"},
  };
}

}  // namespace vtakit::importer::onnx
