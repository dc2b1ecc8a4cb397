#include "output_stage/lane_program.hpp"

#include <algorithm>
#include <utility>

#include "arithmetic/fixed_point.hpp"

namespace vtakit::compiler {
namespace {

/// Operands that leave every value as it is.
constexpr std::array<std::pair<AluOp, int64_t>, 5> identities{{{AluOp::min, int32_max},
                                                               {AluOp::max, int32_min},
                                                               {AluOp::add, 0},
                                                               {AluOp::shr, 0},
                                                               {AluOp::mul, 1}}};

}  // namespace

void LaneProgram::apply(AluOp op, Register target, Register operand) {
  steps_.emplace_back(Apply{op, target, operand});
}

void LaneProgram::apply(AluOp op, Register target, const PerChannel& operand, const char* name) {
  const auto first = static_cast<int32_t>(operand.front());
  const bool uniform = std::ranges::all_of(
      operand, [&](int64_t value) { return static_cast<int32_t>(value) == first; });
  if (uniform && std::ranges::count(identities, std::pair{op, int64_t{first}}) > 0) return;
  if (uniform && std::in_range<int16_t>(first)) {
    steps_.emplace_back(Apply{op, target, static_cast<int16_t>(first), name});
  } else {
    steps_.emplace_back(Apply{op, target, ConstantIndex{std::ssize(constants_)}, name});
    constants_.push_back(uniform ? PerChannel{first} : operand);
  }
}

Register LaneProgram::cleared_register() {
  const std::size_t index = std::ranges::find(live_, false) - live_.begin();
  live_.resize(std::max(live_.size(), index + 1));
  live_[index] = true;
  steps_.emplace_back(Clear{static_cast<Register>(index)});
  return static_cast<Register>(index);
}

// The ALU has no move.
Register LaneProgram::copy(Register source) {
  const Register target = cleared_register();
  steps_.emplace_back(Apply{AluOp::add, target, source, "a copy"});
  return target;
}

Register LaneProgram::constant(int64_t value) {
  const Register target = cleared_register();
  value == 0 ? touch(target) : apply(AluOp::add, target, value);
  return target;
}

int64_t LaneProgram::cycles_per_entry() const {
  int64_t cycles = 0;
  for (const Step& step : steps_) {
    const auto* apply = std::get_if<Apply>(&step);
    if (!std::holds_alternative<Store>(step)) ++cycles;
    if (apply != nullptr && std::holds_alternative<Register>(apply->operand)) ++cycles;
  }
  return cycles;
}

}  // namespace vtakit::compiler
