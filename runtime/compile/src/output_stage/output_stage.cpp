#include "output_stage/output_stage.hpp"

#include <algorithm>
#include <span>

#include "output_stage/rescale.hpp"

namespace vtakit::compiler {
namespace {

class StageWriter {
 public:
  StageWriter(LaneProgram& program, const Convolution& layer,
              std::span<const WeightSums> filter_sums, const Features& core)
      : program_(program), layer_(layer), weight_sums_(filter_sums), core_(core) {}

  void operator()(const Rescale& stage) const {
    const PerChannel offsets = plus_bias(zero_point_terms());
    std::vector<ScaledChannel> channels;
    channels.reserve(layer_.filters());
    for (int64_t filter = 0; filter < layer_.filters(); ++filter) {
      channels.push_back(
          bounded_channel(filter, Multiplier::from(stage.scale_of(filter), stage.rounding)));
      channels.back().bias = offsets[filter];
    }
    emit_rescaled_sums(program_, channels, stage.zero_point, stage.clamp, core_);
  }

  void operator()(const Shift& stage) const {
    program_.apply(AluOp::add, sums, zero_point_terms());
    // Whatever the target, so that this stage's programs run on every core.
    constexpr int longest = hls_core.quirks.longest_right_shift;
    for (int left = stage.bits; left > 0; left -= longest) {
      program_.apply(AluOp::shr, sums, std::min(left, longest));
    }
    program_.apply(AluOp::add, sums, plus_bias(PerChannel(layer_.filters())));
    program_.apply(AluOp::min, sums, stage.clamp.max);
    program_.apply(AluOp::max, sums, stage.clamp.min);
    program_.store(sums);
  }

  void operator()(const RawSums& /*stage*/) const {
    program_.apply(AluOp::add, sums, plus_bias(zero_point_terms()));
    // A GEMM leaves its low bytes in OUT, but a REDUCE does not.
    if (core_.extended && program_.steps().empty()) program_.touch(sums);
    for (int64_t plane = 0; plane < int64_t{sizeof(RawSums::Output)}; ++plane) {
      if (plane > 0) program_.apply(AluOp::shr, sums, 8);
      program_.store(sums, plane);
    }
  }

 private:
  /// A GEMM sums x * w, and the layer wants (x - z) * w: the difference is a constant.
  PerChannel zero_point_terms() const {
    if (core_.extended) return PerChannel(layer_.filters());
    return each(weight_sums_, [&](const WeightSums& filter) {
      return -layer_.input_zero_point * filter.total();
    });
  }

  PerChannel plus_bias(PerChannel values) const {
    for (int64_t filter = 0; filter < layer_.filters(); ++filter) {
      values[filter] += layer_.bias_of(filter);
    }
    return values;
  }

  ScaledChannel bounded_channel(int64_t filter, Multiplier multiplier) const {
    const auto [positive, negative] = weight_sums_[filter];
    const int64_t low = -128 - layer_.input_zero_point;
    const int64_t high = 127 - layer_.input_zero_point;
    const int64_t least = layer_.bias_of(filter) + positive * low + negative * high;
    const int64_t most = layer_.bias_of(filter) + positive * high + negative * low;
    // A sum that may wrap may be anything.
    if (least < int32_min || most > int32_max) return {multiplier};
    return {multiplier, least, most};
  }

  LaneProgram& program_;
  const Convolution& layer_;
  std::span<const WeightSums> weight_sums_;
  const Features& core_;
};

}  // namespace

void emit_output_stage(LaneProgram& program, const Convolution& layer,
                       std::span<const WeightSums> filter_sums, const OutputStage& stage,
                       const Features& core) {
  std::visit(StageWriter(program, layer, filter_sums, core), stage);
}

}  // namespace vtakit::compiler
