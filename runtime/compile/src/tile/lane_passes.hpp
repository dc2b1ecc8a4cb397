#pragma once

// An elementwise layer on vtax, as a few *passes* over each tile. Its inputs go through INP, so
// they load while the tile before is computed, and two to four steps for an entry take no more time
// than its beats on a 64-bit bus. MUL is three passes:
//
//   sums = a - its zero point        sums *= b - its zero point        the output stage

#include "tile/task_builder.hpp"

namespace vtakit::compiler {

/// A REDUCE with one term for each entry. Without an input, the term is 0.
struct ReducePass {
  /// Adds weight * (input - zero point). There is a weight for each channel, or one for all. Those
  /// beyond int8, from -256 to 254, take a second step.
  static ReducePass adding(const TensorLayout& input, int32_t zero_point,
                           std::vector<int32_t> weights = {1}) {
    return {Reduce::Kind::window, input, zero_point, std::move(weights)};
  }
  static ReducePass multiplying(const TensorLayout& input, int32_t zero_point) {
    return {Reduce::Kind::product, input, zero_point, {1}};
  }
  /// The term is max(input - zero point, 0). The input is not broadcast.
  static ReducePass rectifying(const TensorLayout& input, int32_t zero_point) {
    return {Reduce::Kind::maximum, input, zero_point};
  }

  ReducePass& widened() {
    wide = true;
    return *this;
  }
  ReducePass& into(Register other) {
    target = other;
    return *this;
  }
  /// With a scale for each channel, or one for all. That of the last pass makes the bytes.
  ReducePass& scaled(std::vector<ChannelScale> by) {
    scales = std::move(by);
    return *this;
  }

  Reduce::Kind kind = Reduce::Kind::matrix;
  std::optional<TensorLayout> input;
  int32_t zero_point = 0;
  std::vector<int32_t> weights;
  bool wide = false;
  Register target = sums;
  std::vector<ChannelScale> scales;
};

/// Of the ALU: sums = sums `op` operand.
struct AluPass {
  AluOp op = AluOp::add;
  Register operand = sums;
};

using LanePass = std::variant<ReducePass, AluPass>;

/// The first pass into each register clears it. The inputs have the output's shape.
void tile_passes(TaskBuilder& builder, std::vector<LanePass> passes, TensorLayout output);

}  // namespace vtakit::compiler
