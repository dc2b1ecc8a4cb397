// LiteRT rounds a product in float64. No longer mantissa could stand in for that: with the scale
// 1/98, 49 gives 0.49999999999999994 and rounds down, but 245 gives 2.5 and rounds up.
//
// A 31-bit mantissa that is a little too large takes every tie away from zero, and so is right for
// all but a few values at the ends of steps, and usually for all. Those few are found when
// planning, and each is first swapped for a neighbour that gives its result: 49 for 48.

#include "output_stage/litert_rescale.hpp"

#include "output_stage/limb_rescale.hpp"

namespace vtakit::compiler {
namespace {

struct Swap {
  int64_t value = 0;
  int64_t change = 0;
};

/// A channel for the 31-bit product. Its values are shifted left until the scale is below 1/2, so
/// that each has a neighbour with the next result.
struct StandIn {
  explicit StandIn(const LiveChannel& exact) : channel{{}, exact.offset} {
    Multiplier& multiplier = channel.multiplier;
    multiplier = Multiplier::from(exact.multiplier.scale() * (1 + 0x1.1p-31), Rounding::onnx);
    widening = int64_t{1} << multiplier.left_shift();
    multiplier.exponent -= multiplier.left_shift();

    const auto swap_for = [&](int64_t value) {
      const int64_t wanted = exact.multiplier.apply(value);
      int64_t neighbour = value * widening;
      while (multiplier.apply(neighbour) < wanted) ++neighbour;
      while (multiplier.apply(neighbour) > wanted) --neighbour;
      return Swap{value * widening, neighbour - value * widening};
    };
    channel.least = exact.least * widening + swap_for(exact.least).change;
    channel.most = exact.most * widening + swap_for(exact.most).change;
    for (int64_t low = exact.least, end = low; low <= exact.most; low = end) {
      const int64_t step = exact.multiplier.apply(low);
      end = first_where(low, exact.most + 1,
                        [&](int64_t value) { return exact.multiplier.apply(value) > step; });
      int64_t high = end - 1;
      while (low <= high && swap_for(low).change != 0) swaps.push_back(swap_for(low++));
      while (low <= high && swap_for(high).change != 0) swaps.push_back(swap_for(high--));
    }
  }

  LiveChannel channel;
  int64_t widening = 1;
  std::vector<Swap> swaps;
};

/// Takes a swap for each channel.
void emit_swap(LaneProgram& program, Register x, std::span<const Swap> swaps) {
  // sign(x - value)^2 - 1 is -1 at that value, and 0 elsewhere.
  const Register hit = program.copy(x);
  program.apply(AluOp::add, hit, each(swaps, [](const Swap& swap) { return -swap.value; }));
  program.apply(AluOp::min, hit, 1);
  program.apply(AluOp::max, hit, -1);
  program.apply(AluOp::mul, hit, hit);
  program.apply(AluOp::add, hit, -1);
  program.apply(AluOp::mul, hit, each(swaps, [](const Swap& swap) { return -swap.change; }));
  program.apply(AluOp::add, x, hit);
  program.release(hit);
}

}  // namespace

Register emit_litert_rescale(LaneProgram& program, Register x, std::span<const LiveChannel> live,
                             Clamp clamp) {
  const std::vector<StandIn> stand_ins(live.begin(), live.end());
  program.apply(AluOp::add, x, each(live, &LiveChannel::bias));
  program.apply(AluOp::max, x, each(live, &LiveChannel::least));
  program.apply(AluOp::min, x, each(live, &LiveChannel::most));
  program.apply(AluOp::mul, x, each(stand_ins, &StandIn::widening));

  std::vector<LiveChannel> channels;
  std::vector<std::vector<Swap>> rounds;
  for (const StandIn& stand_in : stand_ins) {
    rounds.resize(std::max(rounds.size(), stand_in.swaps.size()), std::vector<Swap>(live.size()));
    for (std::size_t round = 0; const Swap& swap : stand_in.swaps) {
      rounds[round++][channels.size()] = swap;
    }
    channels.push_back(stand_in.channel);
  }
  for (const std::vector<Swap>& swaps : rounds) emit_swap(program, x, swaps);
  return emit_limb_rescale(program, x, channels, clamp);
}

}  // namespace vtakit::compiler
