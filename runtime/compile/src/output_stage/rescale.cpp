#include "output_stage/rescale.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "memo.hpp"
#include "output_stage/fitted_rescale.hpp"
#include "output_stage/limb_rescale.hpp"
#include "output_stage/litert_rescale.hpp"

namespace vtakit::compiler {
namespace {

LiveChannel narrow(const ScaledChannel& channel, int32_t zero_point, Clamp clamp) {
  LiveChannel live{channel, zero_point};
  // From a scale of 2^8 up, every value but 0 is clamped.
  live.multiplier.exponent = std::min(live.multiplier.exponent, 10);
  const auto output = [&](int64_t x) {
    return std::clamp<int64_t>(live.unclamped(x), clamp.min, clamp.max);
  };
  const int64_t lowest = output(channel.least);
  const int64_t highest = output(channel.most);
  // A channel with one possible output computes it from 0, with a scale that hinders no other.
  if (lowest == highest) {
    return {{Multiplier::from(0.25, channel.multiplier.rounding), 0, 0}, lowest};
  }

  live.least =
      first_where(channel.least, channel.most, [&](int64_t x) { return output(x) > lowest; }) - 1;
  live.most =
      first_where(channel.least, channel.most, [&](int64_t x) { return output(x) == highest; });
  // Where no output is clamped, the flat ends may as well stay.
  live.cut_below = live.unclamped(channel.least) < lowest;
  live.cut_above = live.unclamped(channel.most) > highest;
  if (!live.cut_below) live.least = channel.least;
  if (!live.cut_above) live.most = channel.most;
  live.wraps = channel.least - channel.bias < int32_min || channel.most - channel.bias > int32_max;
  return live;
}

struct Analysis {
  std::vector<LiveChannel> live;
  std::optional<FittedRescale> fitted;
};

/// It does not depend on the config, so a sweep finds it only once for each layer.
const Analysis& analysis_of(std::span<const ScaledChannel> channels, int32_t zero_point,
                            Clamp clamp) {
  constexpr int64_t most_channels = 1 << 18;
  using Key = std::tuple<int32_t, int32_t, int32_t, std::vector<ScaledChannel>>;
  thread_local Memo<Key, Analysis> known(most_channels);
  Key key{zero_point, clamp.min, clamp.max, {channels.begin(), channels.end()}};
  return known.get(std::move(key), std::ssize(channels), [&] {
    Analysis analysis;
    analysis.live.reserve(channels.size());
    for (const ScaledChannel& each : channels) {
      analysis.live.push_back(narrow(each, zero_point, clamp));
    }
    analysis.fitted = fit_rescale(analysis.live, clamp);
    return analysis;
  });
}

}  // namespace

Register emit_rescale(LaneProgram& program, Register x, std::span<const ScaledChannel> channels,
                      int32_t zero_point, Clamp clamp) {
  const auto& [live, fitted] = analysis_of(channels, zero_point, clamp);
  if (fitted) {
    emit_fitted_rescale(program, x, live, *fitted);
    return x;
  }
  return live.front().multiplier.rounding == Rounding::litert
             ? emit_litert_rescale(program, x, live, clamp)
             : emit_limb_rescale(program, x, live, clamp);
}

ChannelScale channel_scale(const ScaledChannel& channel, int32_t zero_point, Clamp clamp) {
  const Multiplier& multiplier = channel.multiplier;
  return {.bias = static_cast<int32_t>(channel.bias),
          .multiplier = static_cast<int32_t>(multiplier.mantissa),
          // Long before this limit, every value but 0 is clamped.
          .shift = static_cast<uint8_t>(31 - std::min(multiplier.exponent, 30)),
          .twice = multiplier.rounding == Rounding::tflite && multiplier.exponent < 0,
          .zero_point = static_cast<int8_t>(zero_point),
          .min = static_cast<int8_t>(clamp.min),
          .max = static_cast<int8_t>(clamp.max)};
}

void emit_rescaled_sums(LaneProgram& program, std::span<const ScaledChannel> channels,
                        int32_t zero_point, Clamp clamp, const Features& core) {
  if (!core.extended || channels.front().multiplier.rounding == Rounding::litert) {
    return program.store(emit_rescale(program, sums, channels, zero_point, clamp));
  }
  std::vector<ChannelScale> scales;
  scales.reserve(channels.size());
  for (const ScaledChannel& each : channels) {
    scales.push_back(channel_scale(each, zero_point, clamp));
  }
  program.store_through_output_stage(std::move(scales));
}

}  // namespace vtakit::compiler
