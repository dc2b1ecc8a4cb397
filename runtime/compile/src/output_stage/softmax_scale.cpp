// TFLite divides by a row's sum in three steps. It shifts the sum into D, from 1/2 to 1. It takes
// 1 / D by three rounds of Newton's method, R += R * (1 - D * R). Each exponential is then
// multiplied by that and shifted back, with two roundings: which is what the output stage does with
// a scale.

#include "output_stage/softmax_scale.hpp"

#include "arithmetic/fixed_point.hpp"

namespace vtakit::compiler {
namespace {

/// Returns x >> bits, and leaves the bits below in `x`.
Register split_off_high(LaneProgram& program, Register x, int bits) {
  const Register high = program.copy(x);
  program.apply(AluOp::shr, high, bits);
  const Register in_place = program.copy(high);
  program.apply(AluOp::mul, in_place, -(int64_t{1} << bits));
  program.apply(AluOp::add, x, in_place);
  program.release(in_place);
  return high;
}

/// `high_product` of an `a` that is not negative, and a `b` within 2^30 + 2^14 of 0, which it uses
/// up. With a cut at bit 16 and b at bit 15, each partial product and each carry fits 32 bits.
Register emit_high_product(LaneProgram& program, Register a, Register b) {
  const Register b_high = split_off_high(program, b, 15);
  const Register a_low = program.copy(a);
  const Register a_high = split_off_high(program, a_low, 16);
  const Register result = program.copy(a_low);
  program.apply(AluOp::mul, result, b);
  program.apply(AluOp::shr, result, 15);
  program.apply(AluOp::mul, a_low, b_high);
  program.apply(AluOp::add, result, a_low);
  program.apply(AluOp::shr, result, 1);
  program.apply(AluOp::mul, b, a_high);
  program.apply(AluOp::add, result, b);
  program.apply(AluOp::add, result, 1 << 14);
  program.apply(AluOp::shr, result, 15);
  program.apply(AluOp::mul, b_high, a_high);
  program.apply(AluOp::add, result, b_high);
  for (const Register dead : {a_low, a_high, b, b_high}) program.release(dead);
  return result;
}

/// Shifts the sum's leading bit up to bit 30, by halving the distance. Returns minus that distance.
Register emit_normalization(LaneProgram& program, Register sum) {
  const Register total = program.constant(0);
  for (const int bits : {8, 4, 2, 1}) {
    // -bits if the sum has room for that many, and otherwise 0.
    const Register shift = program.copy(sum);
    program.apply(AluOp::shr, shift, 31 - bits);
    program.apply(AluOp::min, shift, 1);
    program.apply(AluOp::add, shift, -1);
    program.apply(AluOp::mul, shift, bits);
    program.apply(AluOp::shr, sum, shift);
    program.apply(AluOp::add, total, shift);
    program.release(shift);
  }
  return total;
}

/// From D in Q0.31 to 1 / (2 * D) in Q0.31, saturated. R is in Q2.29.
Register emit_reciprocal(LaneProgram& program, Register d) {
  constexpr int64_t one = int64_t{1} << 29;
  const auto seventeenths = [](int64_t count) { return (count * one + 8) / 17; };
  const Register r = emit_high_product(program, d, program.constant(-seventeenths(32)));
  program.apply(AluOp::add, r, seventeenths(48));
  for (int round = 0; round < 3; ++round) {
    const Register error = emit_high_product(program, d, program.copy(r));
    program.apply(AluOp::mul, error, -1);
    program.apply(AluOp::add, error, one);
    const Register step = emit_high_product(program, r, error);
    program.apply(AluOp::mul, step, 4);
    program.apply(AluOp::add, r, step);
    program.release(step);
  }
  program.apply(AluOp::min, r, 2 * one);
  const Register again = program.copy(r);
  program.apply(AluOp::min, again, 2 * one - 1);
  program.apply(AluOp::add, r, again);
  program.release(again);
  return r;
}

}  // namespace

void emit_softmax_scale(LaneProgram& program, Register sum, const ChannelScale& fixed) {
  const Register shift = emit_normalization(program, sum);
  const Register multiplier = emit_reciprocal(program, sum);

  // Where a byte lies in a channel's scale.
  constexpr int64_t first_of_multiplier = 4;
  constexpr int64_t of_shift = 8;
  for (int64_t byte = first_of_multiplier; byte < of_shift; ++byte) {
    if (byte > first_of_multiplier) program.apply(AluOp::shr, multiplier, 8);
    program.store(multiplier, byte);
  }
  std::array<uint8_t, channel_scale_bytes> bytes{};
  fixed.write(bytes.data());
  // A sum of 1 was shifted by 11, and its exponential of 31 bits is to be 256. From the largest
  // shift on, every result is 0.
  program.apply(AluOp::add, shift, 31 + (31 - 8) + 11);
  program.apply(AluOp::min, shift, max_scale_shift);
  program.apply(AluOp::add, shift, bytes[of_shift]);
  program.store(shift, of_shift);

  for (int64_t byte = 0; byte < channel_scale_bytes; ++byte) {
    if (byte >= first_of_multiplier && byte <= of_shift) continue;
    const Register constant = program.constant(bytes[byte]);
    program.store(constant, byte);
    program.release(constant);
  }
}

}  // namespace vtakit::compiler
