// PRELU on vtax. With x less its zero point, TFLite gives level(x) where x is positive and
// sloped(x * slope) elsewhere, each with its own rounding. No lane can branch, so the result is a
// sum of both sides, of which one is 0. That takes two registers and eight steps.
//
// Constant slopes have a shortcut of three or four. Let L = level(max(x, 0)), and let s be the real
// slope. Then
//
//   y = sloped(x * slope + L * (1 - s) / sloped's scale)
//
// is TFLite's own formula where x is negative. Elsewhere it rounds L + s * (the unrounded L - L),
// which is L again while |s| is well below 1. The compiler tries every x to be sure.

#include <cmath>
#include <map>

#include "arithmetic/exact_product.hpp"
#include "output_stage/rescale.hpp"
#include "tile/lane_passes.hpp"
#include "tile/layers.hpp"

namespace vtakit::compiler {
namespace {

/// From L to the shortcut's second term, if the result is exact. All sums are times `sign`.
std::optional<ChannelScale> fitted_scale(const Prelu& op, int32_t slope, int32_t sign) {
  const ExactPrelu exact(op);
  if (exact.level.mantissa == 0 || exact.sloped.mantissa == 0) return std::nullopt;
  const double factor = sign * (1 / exact.sloped.scale() - slope / exact.level.scale());
  ChannelScale scale = channel_scale({Multiplier::from(std::abs(factor), Rounding::onnx)});
  if (factor < 0) scale = negated(scale);
  for (int64_t x = 1; x <= 127 - op.from.zero_point; ++x) {
    const int64_t level = exact.level.apply(x);
    const int64_t sum = x * slope + sign * scale.scaled(static_cast<int32_t>(level));
    if (std::abs(sum) > int32_max / 2 || exact.sloped.apply(sum) != level) return std::nullopt;
  }
  return scale;
}

std::optional<std::vector<LanePass>> shortcut(const PreluLayer& layer, const TensorLayout& input) {
  const Prelu& op = layer.prelu;
  if (layer.channel_slopes.empty()) return std::nullopt;
  // Two weights add up to -255, but not to 255.
  const int32_t sign = op.slopes.zero_point < 0 ? -1 : 1;
  std::map<int32_t, std::optional<ChannelScale>> fitted;
  std::vector<int32_t> weights;
  std::vector<ChannelScale> scales;
  for (const int8_t stored : layer.channel_slopes) {
    const int32_t slope = stored - op.slopes.zero_point;
    const auto [fit, is_new] = fitted.try_emplace(slope);
    if (is_new) fit->second = fitted_scale(op, slope, sign);
    if (!fit->second) return std::nullopt;
    weights.push_back(sign * slope);
    scales.push_back(*fit->second);
  }
  const ExactPrelu exact(op);
  const ChannelScale sloped = channel_scale({exact.sloped}, op.to.zero_point);
  return std::vector<LanePass>{
      ReducePass::rectifying(input, op.from.zero_point).scaled({channel_scale({exact.level})}),
      ReducePass{}.scaled(scales),
      ReducePass::adding(input, op.from.zero_point, weights)
          .scaled({sign > 0 ? sloped : negated(sloped)})};
}

std::vector<LanePass> both_sides(const Prelu& op, const TensorLayout& input,
                                 const TensorLayout& slopes) {
  constexpr Register positive_side{1};
  const ExactPrelu exact(op);
  return {ReducePass::rectifying(input, op.from.zero_point)
              .into(positive_side)
              .scaled({channel_scale({exact.level})}),
          ReducePass::adding(input, op.from.zero_point, {-1}),
          ReducePass{Reduce::Kind::maximum},
          ReducePass::multiplying(slopes, op.slopes.zero_point),
          ReducePass{}.scaled({negated(channel_scale({exact.sloped}))}),
          AluPass{AluOp::add, positive_side},
          ReducePass{}.scaled({unit_scale(op.to.zero_point)})};
}

}  // namespace

void tile_prelu(TaskBuilder& builder, const PreluLayer& layer, const TensorLayout& input,
                const TensorLayout& slopes, const TensorLayout& output) {
  tile_passes(builder, shortcut(layer, input).value_or(both_sides(layer.prelu, input, slopes)),
              output);
}

}  // namespace vtakit::compiler
