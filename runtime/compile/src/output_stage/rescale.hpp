#pragma once

#include <span>

#include "arithmetic/fixed_point.hpp"
#include "output_stage/lane_program.hpp"
#include "vtakit/runtime/quantization.hpp"

namespace vtakit::compiler {

/// One channel's scale, and the least and the most that its value can be.
struct ScaledChannel {
  Multiplier multiplier;
  int64_t least = int32_min;
  int64_t most = int32_max;
  /// The value is what the register holds plus this, wrapped to 32 bits.
  int64_t bias = 0;

  auto operator<=>(const ScaledChannel&) const = default;
};

/// A channel narrowed to where its output still changes.
struct LiveChannel : ScaledChannel {
  int64_t offset = 0;
  /// Whether values below `least`, and above `most`, do occur.
  bool cut_below = true;
  bool cut_above = true;
  /// Whether the register wraps before the bias is added.
  bool wraps = false;

  int left_shift() const { return multiplier.left_shift(); }
  int right_shift() const { return multiplier.right_shift(); }
  int64_t unclamped(int64_t value) const { return offset + multiplier.apply(value); }
};

/// The first x in [least, most] for which `holds`, given that it does for `most` and stays so.
template <class Predicate>
int64_t first_where(int64_t least, int64_t most, Predicate holds) {
  while (least < most) {
    const int64_t middle = least + (most - least) / 2;
    if (holds(middle)) {
      most = middle;
    } else {
      least = middle + 1;
    }
  }
  return least;
}

/// Exactly clamp(zero_point + multiplier.apply(value)), for any values and scales that round alike,
/// in the fewest passes that were found. It uses up `x`, takes up to three registers, and returns
/// the one whose low byte is the result.
Register emit_rescale(LaneProgram& program, Register x, std::span<const ScaledChannel> channels,
                      int32_t zero_point, Clamp clamp);

/// The same for vtax's output stage, which has every rounding but LiteRT's.
ChannelScale channel_scale(const ScaledChannel& channel, int32_t zero_point = 0, Clamp clamp = {});

/// Only adds the zero point, and saturates.
inline ChannelScale unit_scale(int32_t zero_point = 0) {
  return channel_scale({Multiplier::from(1)}, zero_point);
}

/// Gives for -sum what `scale` gives for sum, ties too. That lets a weight of -128 stand for 128.
inline ChannelScale negated(ChannelScale scale) {
  scale.bias = -scale.bias;
  scale.multiplier = -scale.multiplier;
  return scale;
}

/// Rescales `sums` and stores them, by the output stage if the core has one that can.
void emit_rescaled_sums(LaneProgram& program, std::span<const ScaledChannel> channels,
                        int32_t zero_point, Clamp clamp, const Features& core);

}  // namespace vtakit::compiler
