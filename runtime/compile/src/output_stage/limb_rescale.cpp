// TFLite multiplies by a 31-bit *mantissa* and keeps the top of a 62-bit product; the ALU keeps the
// bottom 32 bits. So we multiply as on paper. The mantissa is cut into *limbs*, digits narrow
// enough that a product with one cannot overflow. They are applied from the lowest, and after each
// the sum is shifted down by the limb's width. That drops only bits which the result drops too, and
// since floor(floor(a / m) / n) = floor(a / mn), it is exact. For 1000 * 0x1234 >> 16 in limbs of 8
// bits:
//
//   1000 * 0x34 = 52000              >> 8 = 203
//   1000 * 0x12 = 18000, + 203       >> 8 =  71, as is 4660000 >> 16
//
// The sum is first clamped to where its result still changes, which makes it small and the limbs
// wide. MUL overwrites its register and a copy costs three cycles, so all limbs but the first are
// made odd (0x1234 becomes 0x13 and -0xcc). An odd number has an inverse modulo 2^32, and so one
// MUL turns the sum times one limb into the sum times the next.

#include "output_stage/limb_rescale.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace vtakit::compiler {
namespace {

constexpr int64_t bit(int position) { return int64_t{1} << position; }

/// A register whose values are no larger in size than `bound`.
struct Bounded {
  Register reg;
  int64_t bound;
};

/// The number that undoes a multiplication by `odd`, modulo 2^32. Each round doubles its good bits.
uint32_t inverse_of(uint32_t odd) {
  uint32_t inverse = odd;
  for (int round = 0; round < 4; ++round) inverse *= 2 - odd * inverse;
  return inverse;
}

/// Takes a limb of `bits` bits off the low end of each factor. The limb may be negative, so that
/// what remains is odd; then every later limb is odd too.
PerChannel take_limb(PerChannel& factors, int bits) {
  PerChannel limb = factors;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    factors[i] = (factors[i] >> bits) | 1;
    limb[i] -= factors[i] << bits;
  }
  return limb;
}

enum class Towards : uint8_t { down, nearest };

/// (start + x * factors) / 2^shift, where the result fits in 32 bits and the product need not.
///
/// Only the first limb multiplies a copy of x. The later ones are odd, so one multiplication takes
/// x from its product with one limb to its product with the next.
Register emit_long_product(LaneProgram& program, Bounded x, PerChannel factors, int shift,
                           Towards rounding, std::optional<Bounded> start = std::nullopt) {
  std::optional<Register> sum;
  if (start) sum = start->reg;
  int64_t sum_bound = start ? start->bound : 0;
  PerChannel held(factors.size(), 1);

  for (bool first = true;; first = false) {
    const auto worst = [&](int64_t factor, int bits) {
      return sum_bound + x.bound * factor + bit(bits);
    };
    // With no shift to come, a sum that wraps on the way still ends right.
    const bool last = shift == 0 || worst(std::ranges::max(factors), shift) <= int32_max;
    int bits = shift;
    while (!last && worst(bit(bits), bits) > int32_max) --bits;
    const PerChannel limb = last ? factors : take_limb(factors, bits);

    const Register term = first && !last ? program.copy(x.reg) : x.reg;
    PerChannel step = limb;
    for (std::size_t i = 0; i < step.size(); ++i) {
      step[i] *= inverse_of(static_cast<uint32_t>(held[i]));
    }
    program.apply(AluOp::mul, term, step);
    if (term == x.reg) held = limb;

    if (sum) {
      program.apply(AluOp::add, *sum, term);
      if (last || term != x.reg) program.release(term);
    }
    const Register total = sum.value_or(term);
    if (rounding == Towards::nearest && bits == shift) {
      program.apply(AluOp::add, total, bit(bits) / 2);
    }
    program.apply(AluOp::shr, total, bits);
    if (last) return total;

    sum = total;
    sum_bound = (worst(bit(bits), bits) >> bits) + 1;
    shift -= bits;
  }
}

/// x * mantissas / 2^shift; ties go upwards. A large x needs a shift over 15.
Register emit_rounded_product(LaneProgram& program, Bounded x, PerChannel mantissas, int shift,
                              Towards rounding) {
  // From here on limbs would be so narrow that it is cheaper to split x as well.
  constexpr int64_t large = bit(26);
  if (x.bound >= large) {
    constexpr int low_bits = 15;
    const Register low = program.copy(x.reg);
    program.apply(AluOp::shr, low, low_bits - 32);
    program.apply(AluOp::shr, low, 32 - low_bits);
    // The low part is signed, so the high part is rounded to nearest.
    program.apply(AluOp::shr, x.reg, low_bits - 1);
    program.apply(AluOp::add, x.reg, 1);
    program.apply(AluOp::shr, x.reg, 1);
    const Register low_product =
        emit_long_product(program, {low, bit(low_bits - 1)}, mantissas, low_bits, Towards::down);
    return emit_long_product(program, {x.reg, bit(31 - low_bits)}, mantissas, shift - low_bits,
                             rounding, Bounded{low_product, bit(30)});
  }
  for (; shift > 0 && std::ranges::all_of(mantissas, [](int64_t m) { return m % 2 == 0; });
       --shift) {
    for (int64_t& mantissa : mantissas) mantissa /= 2;
  }
  return emit_long_product(program, x, mantissas, shift, rounding);
}

/// x = offset + x / 2^right_shift, to nearest. TFLite's ties go away from zero.
void emit_rounding_shift(LaneProgram& program, Register x, std::span<const LiveChannel> channels) {
  const auto rounds = [](const LiveChannel& c) -> int64_t { return c.right_shift() > 0 ? 1 : 0; };
  const auto has_negative_ties = [&](const LiveChannel& c) {
    return c.multiplier.rounding == Rounding::tflite && rounds(c) == 1 && c.least < 0;
  };
  if (std::ranges::any_of(channels, has_negative_ties)) {
    // Taking 1 from negative values turns ties upwards into ties away from zero.
    const Register sign = program.copy(x);
    program.apply(AluOp::shr, sign, 31);
    program.apply(AluOp::mul, sign, each(channels, rounds));
    program.apply(AluOp::add, x, sign);
    program.release(sign);
  }
  // The half is added just before the last bit goes, where it cannot overflow.
  program.apply(AluOp::shr, x,
                each(channels, [&](const auto& c) { return c.right_shift() - rounds(c); }));
  program.apply(AluOp::add, x,
                each(channels, [&](const auto& c) { return (c.offset << rounds(c)) + rounds(c); }));
  program.apply(AluOp::shr, x, each(channels, rounds));
}

}  // namespace

Register emit_limb_rescale(LaneProgram& program, Register x, std::span<const LiveChannel> live,
                           Clamp clamp) {
  int64_t bound = 0;
  for (const LiveChannel& c : live) {
    bound = std::max(bound, std::max(-c.least, c.most) << c.left_shift());
  }
  program.apply(AluOp::add, x, each(live, [](const auto& c) { return c.bias; }));
  program.apply(AluOp::max, x, each(live, [](const auto& c) { return c.least; }));
  program.apply(AluOp::min, x, each(live, [](const auto& c) { return c.most; }));
  program.apply(AluOp::mul, x, each(live, [](const auto& c) { return bit(c.left_shift()); }));
  const bool twice = live.front().multiplier.rounding == Rounding::tflite;
  const Register result = emit_rounded_product(
      program, {x, bound}, each(live, [](const auto& c) { return c.multiplier.mantissa; }), 31,
      twice ? Towards::nearest : Towards::down);
  emit_rounding_shift(program, result, live);

  // Clamping x has clamped the output too, unless a scale over 1 steps past a bound.
  if (std::ranges::any_of(live, [&](const auto& c) { return c.unclamped(c.least) < clamp.min; })) {
    program.apply(AluOp::max, result, clamp.min);
  }
  if (std::ranges::any_of(live, [&](const auto& c) { return c.unclamped(c.most) > clamp.max; })) {
    program.apply(AluOp::min, result, clamp.max);
  }
  return result;
}

Register emit_widening_scale(LaneProgram& program, Register x, int left_shift,
                             Multiplier multiplier) {
  const LiveChannel channel{{multiplier, -255, 255}};
  const Register result = emit_rounded_product(program, {x, channel.most}, {multiplier.mantissa},
                                               31 - left_shift, Towards::nearest);
  emit_rounding_shift(program, result, {&channel, 1});
  return result;
}

}  // namespace vtakit::compiler
