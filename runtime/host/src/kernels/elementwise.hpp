#pragma once

// Operators whose result at each place depends on the inputs at that place.

#include <algorithm>
#include <array>

#include "arithmetic/binary_functions.hpp"
#include "arithmetic/exact_product.hpp"
#include "arithmetic/exact_sum.hpp"
#include "kernels/kernel.hpp"

namespace vtakit::host {

inline AnyTensor run(const Lookup& lookup, Tensors inputs) {
  AnyTensor result = zeros(lookup.result, shape_of(*inputs[0]));
  std::ranges::transform(storage_of(*inputs[0]), storage_of(result).begin(), [&](std::byte value) {
    return std::byte{lookup.table[std::to_integer<uint8_t>(value)]};
  });
  return result;
}

/// For a core that lacks the instructions for it.
inline AnyTensor run(const Add& add, Tensors inputs) {
  const ExactSum exact(add);
  std::array<int64_t, 256> first{};
  std::array<int64_t, 256> second{};
  for (int stored = -128; stored < 128; ++stored) {
    first[stored + 128] = exact.widened(add.a, stored);
    second[stored + 128] = (add.subtracts ? -1 : 1) * exact.widened(add.b, stored);
  }
  return each_pair<int8_t>(
      inputs, [&](int x, int y) { return exact.stored(first[x + 128] + second[y + 128]); });
}

inline AnyTensor run(const Multiply& op, Tensors inputs) {
  const Multiplier multiplier = multiplier_of(op);
  return each_pair<int8_t>(inputs, [&](int32_t x, int32_t y) {
    const int64_t product = int64_t{x - op.a.zero_point} * (y - op.b.zero_point);
    return clamped(op.product.zero_point + multiplier.apply(product), op.clamp);
  });
}

inline AnyTensor run(const Prelu& op, Tensors inputs) {
  if (type_of(*inputs[0]) == ElementType::float32) {
    return each_pair<float>(inputs, [](float x, float slope) { return x < 0 ? x * slope : x; });
  }
  const ExactPrelu exact(op);
  return each_pair<int8_t>(inputs, [&](int64_t x, int64_t slope) {
    return clamped(op.to.zero_point + exact(x - op.from.zero_point, slope - op.slopes.zero_point),
                   {});
  });
}

inline AnyTensor run(const SquaredDifference& op, Tensors inputs) {
  const ExactSquare exact(op);
  const Multiplier from_a = exact.to_common(op.a);
  const Multiplier from_b = exact.to_common(op.b);
  return each_pair<int8_t>(inputs, [&](int64_t x, int64_t y) {
    const int64_t difference = from_a.apply((x - op.a.zero_point) << ExactSquare::extra_bits) -
                               from_b.apply((y - op.b.zero_point) << ExactSquare::extra_bits);
    return clamped(op.square.zero_point + exact.to_output.apply(difference * difference), {});
  });
}

/// `Wide` holds any result or is unsigned, so that no signed integer overflows.
template <class T, class Wide>
Tensor<T> calculate(Arithmetic kind, Tensors inputs) {
  return with_function<Wide>(kind, [&](auto function) { return each_pair<T>(inputs, function); });
}

inline AnyTensor run(Arithmetic kind, Tensors inputs) {
  const ElementType type = type_of(*inputs[0]);
  if (type == ElementType::int32) return calculate<int32_t, int64_t>(kind, inputs);
  if (type == ElementType::int64) {
    const bool may_wrap = kind < Arithmetic::divide;
    return may_wrap ? calculate<int64_t, uint64_t>(kind, inputs)
                    : calculate<int64_t, int64_t>(kind, inputs);
  }
  if (type == ElementType::int8) return calculate<int8_t, int>(kind, inputs);
  return calculate<float, float>(kind, inputs);
}

inline AnyTensor run(const Map& map, Tensors inputs) {
  return each<float>(typed<float>(inputs[0]), map.function);
}

inline AnyTensor run(const Clip& clip, Tensors inputs) {
  return each<float>(typed<float>(inputs[0]),
                     [clip](float real) { return std::clamp(real, clip.min, clip.max); });
}

}  // namespace vtakit::host
