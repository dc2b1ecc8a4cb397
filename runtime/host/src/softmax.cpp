// TFLite's int8 softmax is fixed-point throughout; floating point would differ now and then.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "arithmetic/fixed_point.hpp"
#include "host_operators.hpp"

namespace vtakit {
namespace {

/// Differences from a row's maximum are scaled to have this many fractional bits.
constexpr int fraction_bits = 26;

int64_t fixed(double real, int bits) { return std::llround(std::ldexp(real, bits)); }

/// exp(a / 2^26) * 2^31, for a <= 0: a series for the last quarter, and factors for the rest.
int64_t exponential(int64_t a) {
  if (a == 0) return int32_max;
  constexpr int64_t quarter = int64_t{1} << (fraction_bits - 2);
  const int64_t remainder = (a & (quarter - 1)) - quarter;
  const int64_t t = 32 * remainder + (int64_t{1} << 28);
  const int64_t t2 = high_product(t, t);
  const int64_t t3 = high_product(t2, t);
  const int64_t t4 = high_product(t2, t2);
  const int64_t tail = high_product(rounding_shift(t4, 2) + t3, fixed(1.0 / 3, 31)) + t2;
  const int64_t centre = fixed(std::exp(-0.125), 31);
  int64_t result = centre + high_product(centre, t + rounding_shift(tail, 1));
  for (int power = -2; power <= 4; ++power) {
    if (((remainder - a) >> (fraction_bits + power) & 1) != 0) {
      result = high_product(result, fixed(std::exp(-std::ldexp(1.0, power)), 31));
    }
  }
  return result;
}

/// 2^61 / d, for d in [2^30, 2^31), by Newton's method.
int64_t reciprocal(int64_t d) {
  int64_t estimate = fixed(48.0 / 17, 29) + high_product(d, fixed(-32.0 / 17, 29));
  for (int round = 0; round < 3; ++round) {
    estimate += 4 * high_product(estimate, (int64_t{1} << 29) - high_product(d, estimate));
  }
  return std::min(2 * estimate, int32_max);
}

/// The exponential of each distance that a value can have from its row's maximum.
std::array<int64_t, 256> exponentials(double scale) {
  const auto multiplier = Multiplier::from(std::min(scale, static_cast<double>(int32_max)));
  const int64_t radius = (int64_t{31} << fraction_bits) >> multiplier.exponent;
  std::array<int64_t, 256> table{};
  for (int64_t distance = 0; distance <= std::min<int64_t>(radius, 255); ++distance) {
    table[distance] = exponential(multiplier.apply(-distance));
  }
  return table;
}

}  // namespace

Tensor<float> run_softmax(const Softmax& softmax, const Tensor<float>& input) {
  const int64_t classes = as_image(input.shape).channels;
  Tensor<float> output = input;
  for (int64_t first = 0; first < std::ssize(output.values); first += classes) {
    const std::span row(&output.values[first], classes);
    const float largest = std::ranges::max(row);
    double sum = 0;
    for (float& value : row) {
      value = std::exp((value - largest) * static_cast<float>(softmax.factor));
      sum += value;
    }
    for (float& value : row) value /= static_cast<float>(sum);
  }
  return output;
}

Tensor<int8_t> run_softmax(const Softmax& softmax, const Tensor<int8_t>& input) {
  const auto table = exponentials(std::ldexp(softmax.factor, fraction_bits));
  const int64_t classes = as_image(input.shape).channels;
  Tensor<int8_t> output = input;
  for (int64_t first = 0; first < std::ssize(output.values); first += classes) {
    const std::span row(&output.values[first], classes);
    const int8_t largest = std::ranges::max(row);
    int64_t sum = 0;
    for (const int8_t value : row) sum += rounding_shift(table[largest - value], 12);

    const int bits = 64 - std::countl_zero(static_cast<uint64_t>(sum));
    const int64_t inverse = reciprocal(bits > 31 ? sum >> (bits - 31) : sum << (31 - bits));
    for (int8_t& value : row) {
      const int64_t share = rounding_shift(high_product(inverse, table[largest - value]), bits + 3);
      value = static_cast<int8_t>(std::min<int64_t>(share - 128, 127));
    }
  }
  return output;
}

}  // namespace vtakit
