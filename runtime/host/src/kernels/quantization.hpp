#pragma once

// Between real values, sums, bytes and other types.

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "arithmetic/fixed_point.hpp"
#include "kernels/kernel.hpp"

namespace vtakit::host {

inline AnyTensor run(const Quantize& quantize, Tensors inputs) {
  const auto stored = [&](float real) { return quantize.to.quantize(real, quantize.result); };
  const Tensor<float>& reals = typed<float>(inputs[0]);
  if (quantize.result == ElementType::int8) return each<int8_t>(reals, stored);
  return each<uint8_t>(reals, stored);
}

inline AnyTensor run(const Dequantize& dequantize, Tensors inputs) {
  const auto real = [&](auto stored) {
    return dequantize.from.dequantize(static_cast<int32_t>(stored));
  };
  return std::visit([&](const auto& integers) { return each<float>(integers, real); }, *inputs[0]);
}

inline AnyTensor run(const DynamicQuantize& quantize, Tensors inputs) {
  float least = 0;
  float most = 0;
  for (const float real : typed<float>(inputs[0]).values) {
    least = std::min(least, real);
    most = std::max(most, real);
  }
  Quantization range{least == most ? 1 : (most - least) / 255, -128, Rounding::onnx};
  range.zero_point = range.quantize(-least);
  switch (quantize.part) {
    case DynamicQuantize::Part::scale: return Tensor<float>{{}, {range.scale}};
    case DynamicQuantize::Part::zero_point: return Tensor<int32_t>{{}, {range.zero_point}};
    case DynamicQuantize::Part::values: break;
  }
  return run(Quantize{range}, inputs);
}

template <class To, class From>
To converted(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

inline AnyTensor run(const Cast& cast, Tensors inputs) {
  const auto convert = []<class From, class To>(const Tensor<From>& input, const Tensor<To>&) {
    return AnyTensor(each<To>(input, converted<To, From>));
  };
  return std::visit(convert, *inputs[0], zeros(cast.result, {}));
}

/// For a core that lacks the instructions for it.
inline AnyTensor run(const Rescale& stage, Tensors inputs) {
  const Tensor<int32_t>& sums = typed<int32_t>(inputs[0]);
  std::vector<Multiplier> multipliers;
  multipliers.reserve(stage.scales.size());
  for (const double scale : stage.scales) {
    multipliers.push_back(Multiplier::from(scale, stage.rounding));
  }
  auto result = Tensor<int8_t>::zeros(sums.shape);
  for (std::size_t i = 0; i < sums.values.size();) {
    for (const Multiplier& multiplier : multipliers) {
      result.values[i] = clamped(stage.zero_point + multiplier.apply(sums.values[i]), stage.clamp);
      ++i;
    }
  }
  return result;
}

}  // namespace vtakit::host
