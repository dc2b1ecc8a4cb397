// Operators whose result at each place depends on the inputs at that place.

#include <algorithm>
#include <cmath>

#include "arithmetic/fixed_point.hpp"
#include "host_operators.hpp"

namespace vtakit {
namespace {

template <class Result, class T, class Function>
Tensor<Result> each(const Tensor<T>& input, Function function) {
  auto result = Tensor<Result>::zeros(input.shape);
  std::ranges::transform(input.values, result.values.begin(),
                         [&](T value) { return static_cast<Result>(function(value)); });
  return result;
}

template <class T, class Function>
Tensor<T> each_pair(const AnyTensor& a, const AnyTensor& b, Function function) {
  const Shape shape = broadcast_shape(shape_of(a), shape_of(b));
  auto result = std::get<Tensor<T>>(broadcast(a, shape));
  const AnyTensor spread = shape_of(b) == shape ? AnyTensor() : broadcast(b, shape);
  const auto& second = std::get<Tensor<T>>(shape_of(b) == shape ? b : spread);
  std::ranges::transform(result.values, second.values, result.values.begin(),
                         [&](T x, T y) { return static_cast<T>(function(x, y)); });
  return result;
}

/// `Wide` holds any result, so that integers wrap only as they are stored.
template <class T, class Wide>
Tensor<T> calculate_as(Arithmetic kind, const AnyTensor& a, const AnyTensor& b) {
  switch (kind) {
    case Arithmetic::add: return each_pair<T>(a, b, [](Wide x, Wide y) { return x + y; });
    case Arithmetic::subtract: return each_pair<T>(a, b, [](Wide x, Wide y) { return x - y; });
    case Arithmetic::multiply: return each_pair<T>(a, b, [](Wide x, Wide y) { return x * y; });
    case Arithmetic::divide: return each_pair<T>(a, b, [](Wide x, Wide y) { return x / y; });
    case Arithmetic::minimum: return each_pair<T>(a, b, minimum_of<Wide>);
    case Arithmetic::maximum: return each_pair<T>(a, b, maximum_of<Wide>);
    case Arithmetic::lesser:
      return each_pair<T>(a, b, [](Wide x, Wide y) { return x < y ? x : y; });
    default: return each_pair<T>(a, b, [](Wide x, Wide y) { return x > y ? x : y; });
  }
}

}  // namespace

Lookup Lookup::of_stored(const std::function<int64_t(int32_t)>& function, ElementType input,
                         ElementType result) {
  Lookup lookup{.result = result};
  for (int32_t value = lowest_of(input); value <= lowest_of(input) + 255; ++value) {
    lookup.table[static_cast<uint8_t>(value)] = static_cast<uint8_t>(
        std::clamp<int64_t>(function(value), lowest_of(result), lowest_of(result) + 255));
  }
  return lookup;
}

Lookup Lookup::of_real(const std::function<float(float)>& function, Quantization from,
                       Quantization to) {
  return of_stored([&](int32_t value) { return to.quantize(function(from.dequantize(value))); });
}

AnyTensor look_up(const Lookup& operation, const AnyTensor& input) {
  AnyTensor result = zeros(operation.result, shape_of(input));
  std::ranges::transform(storage_of(input), storage_of(result).begin(), [&](std::byte value) {
    return std::byte{operation.table[std::to_integer<uint8_t>(value)]};
  });
  return result;
}

AnyTensor multiply(const Multiply& operation, const AnyTensor& a, const AnyTensor& b) {
  const Multiply& op = operation;
  const auto multiplier = Multiplier::from(op.product.rounding == Rounding::litert
                                               ? double{op.a.scale} * op.b.scale / op.product.scale
                                               : op.a.scale * op.b.scale / op.product.scale);
  return each_pair<int8_t>(a, b, [&](int64_t x, int64_t y) {
    const int64_t product = op.product.rounding == Rounding::onnx
                                ? op.product.quantize(op.a.dequantize(static_cast<int32_t>(x)) *
                                                      op.b.dequantize(static_cast<int32_t>(y)))
                                : op.product.zero_point + multiplier.apply((x - op.a.zero_point) *
                                                                           (y - op.b.zero_point));
    return std::clamp<int64_t>(product, op.clamp.min, op.clamp.max);
  });
}

AnyTensor calculate(Arithmetic kind, const AnyTensor& a, const AnyTensor& b) {
  if (type_of(a) == ElementType::int32) return calculate_as<int32_t, int64_t>(kind, a, b);
  if (type_of(a) == ElementType::int8) return calculate_as<int8_t, int>(kind, a, b);
  return calculate_as<float, float>(kind, a, b);
}

AnyTensor map(const Map& operation, const AnyTensor& input) {
  return each<float>(std::get<Tensor<float>>(input), operation.function);
}

AnyTensor clip(const Clip& bounds, const AnyTensor& input) {
  return each<float>(std::get<Tensor<float>>(input),
                     [bounds](float real) { return std::clamp(real, bounds.min, bounds.max); });
}

AnyTensor quantize(const Quantize& operation, const AnyTensor& input) {
  const auto stored = [&](float real) { return operation.to.quantize(real, operation.result); };
  const auto& reals = std::get<Tensor<float>>(input);
  if (operation.result == ElementType::int8) return each<int8_t>(reals, stored);
  return each<uint8_t>(reals, stored);
}

AnyTensor dequantize(const Dequantize& operation, const AnyTensor& input) {
  const auto real = [&](auto stored) {
    return operation.from.dequantize(static_cast<int32_t>(stored));
  };
  return std::visit([&](const auto& typed) { return each<float>(typed, real); }, input);
}

AnyTensor quantize(const DynamicQuantize& operation, const AnyTensor& input) {
  float least = 0;
  float most = 0;
  for (const float real : std::get<Tensor<float>>(input).values) {
    least = std::min(least, real);
    most = std::max(most, real);
  }
  Quantization range{least == most ? 1 : (most - least) / 255, -128, Rounding::onnx};
  range.zero_point = range.quantize(-least);
  switch (operation.part) {
    case DynamicQuantize::Part::scale: return Tensor<float>{{}, {range.scale}};
    case DynamicQuantize::Part::zero_point: return Tensor<int32_t>{{}, {range.zero_point}};
    default: return quantize(Quantize{range}, input);
  }
}

}  // namespace vtakit
