#include "arithmetic/averaging.hpp"

#include <bit>
#include <cmath>

namespace vtakit {
namespace {

Multiplier mean_multiplier(const Pool& pool, int64_t count) {
  const double ratio = double{pool.from.scale} / pool.to.scale;
  if (pool.to.rounding == Rounding::onnx) {
    return Multiplier::from(ratio / static_cast<double>(count), Rounding::onnx);
  }
  // TFLite divides the mantissa, and so loses its last bits.
  const Multiplier whole = Multiplier::from(ratio);
  const int bits = std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1,
                            31 + whole.exponent);
  return {(whole.mantissa << bits) / count, whole.exponent - bits};
}

}  // namespace

Multiplier reciprocal_of(int64_t count) {
  static_assert(max_average_taps < 1 << 22, "the hair must be less than the gap beside a tie");
  const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
  return {(int64_t{1} << (30 + bits)) / count + 1, 1 - bits, Rounding::onnx};
}

Averaging::Averaging(const Pool& pool, TapCounts taps) : count(std::max<int64_t>(taps.counted, 1)) {
  const bool of_stored_values = pool.kind == Pool::Kind::average;
  offset = pool.from.zero_point * ((of_stored_values ? count : 0) - taps.inside);
  multiplier = of_stored_values ? reciprocal_of(count) : mean_multiplier(pool, count);
  zero_point = of_stored_values ? 0 : pool.to.zero_point;
  ties_to_even = !of_stored_values && pool.to.rounding == Rounding::onnx &&
                 pool.from.scale == pool.to.scale && count % 2 == 0 &&
                 count <= max_average_taps / 4;
}

int64_t Averaging::operator()(int64_t sum) const {
  const int64_t value = sum + offset;
  return zero_point + (ties_to_even
                           ? std::llrint(static_cast<double>(value) / static_cast<double>(count))
                           : multiplier.apply(value));
}

}  // namespace vtakit
