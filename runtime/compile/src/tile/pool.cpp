// A pool is a depthwise convolution whose weights are all 1. Where its windows differ in how many
// taps they have, it is cut into bands, each with an output stage of its own.

#include <map>
#include <utility>

#include "arithmetic/averaging.hpp"
#include "output_stage/rescale.hpp"
#include "tile/constant_weights.hpp"
#include "tile/gemm_patches.hpp"
#include "tile/layers.hpp"
#include "tile/reduce_writer.hpp"

namespace vtakit::compiler {
namespace {

/// A maximum is kept this much too high, so that a cleared accumulator is below any value.
constexpr int16_t max_offset = 128;

/// Its only weights are the identity and its negative.
class PoolByGemm final : public Reduction {
 public:
  PoolByGemm(TaskBuilder& builder, const Grouping& grouping, bool takes_max)
      : builder_(builder), grouping_(grouping), plus_(add_diagonal(builder, 1)) {
    if (takes_max) minus_ = add_diagonal(builder, -1);
  }

  void accumulate(const LoadedChunk& loaded) override {
    const Local inputs = loaded.inputs;
    const auto pairs = block_pairs(loaded.chunk, grouping_, builder_.config().block());
    const Local plus = builder_.load(Role::weights, plus_);
    const Local minus = minus_ ? builder_.load(Role::weights, *minus_) : Local{};
    for (const Patch& patch : patches_of(loaded)) {
      std::vector<Uop> uops;
      for (int64_t i = patch.tap_rows.first; i < patch.tap_rows.end(); ++i) {
        for (int64_t j = patch.tap_columns.first; j < patch.tap_columns.end(); ++j) {
          for (const BlockPair pair : pairs) uops.push_back(patch.uop(i, j, pair, 0));
          if (!minus_) continue;
          // max(m, x + offset) is max(m - x, offset) + x, for which x need never be in ACC.
          builder_.gemm({patch.loops}, uops, local_of(sums), inputs, minus, patch.remark());
          builder_.alu({patch.loops, AluOp::max, /*use_imm=*/true, max_offset}, uops,
                       local_of(sums));
          builder_.gemm({patch.loops}, std::exchange(uops, {}), local_of(sums), inputs, plus,
                        patch.remark());
        }
      }
      builder_.gemm({patch.loops}, uops, local_of(sums), inputs, plus, patch.remark());
    }
  }

 private:
  TaskBuilder& builder_;
  Grouping grouping_;
  ArrayPart plus_;
  std::optional<ArrayPart> minus_;
};

/// The weights that averages take on vtax, each made when it is first needed.
class UnitWeights {
 public:
  explicit UnitWeights(TaskBuilder& builder) : builder_(builder) {}

  Local load_identity() {
    if (!identity_) identity_ = add_diagonal(builder_, 1);
    return builder_.load(Role::weights, *identity_);
  }

  /// For the newest `taps` inputs of the window.
  Local load_ones(int64_t taps) {
    const auto [known, is_new] = ones_.try_emplace(taps);
    if (is_new) {
      known->second =
          add_weights(builder_, "ones", 1,
                      [=](int64_t /*entry*/, int64_t /*n*/, int64_t k) { return k < taps; });
    }
    return builder_.load(Role::weights, known->second);
  }

 private:
  TaskBuilder& builder_;
  std::optional<ArrayPart> identity_;
  std::map<int64_t, ArrayPart> ones_;
};

class PoolByReduce final : public Reduction {
 public:
  /// Without weights it takes the maximum.
  PoolByReduce(TaskBuilder& builder, const Workload& work, UnitWeights* weights)
      : writer_(builder, work.axes, work.grouping, weights == nullptr ? -max_offset : 0),
        weights_(weights),
        slides_(work.primitive == Primitive::slide),
        block_(builder.config().block()) {}

  void accumulate(const LoadedChunk& loaded) override {
    if (!slides_) {
      return weights_ == nullptr ? writer_.gather_maxima(loaded)
                                 : writer_.gather_sums(loaded, weights_->load_identity());
    }
    const int64_t width = loaded.chunk.tap_columns.count;
    for (const Slice& rows : window_passes(loaded.chunk.tap_rows, width, block_)) {
      std::optional<ReduceWriter::WindowWeights> ones;
      if (weights_ != nullptr) ones = {weights_->load_ones(rows.count * width)};
      writer_.slide(loaded, rows, ones);
    }
  }

  void conclude(const Tile& tile) override { writer_.conclude(tile); }

 private:
  ReduceWriter writer_;
  UnitWeights* weights_;
  bool slides_;
  int64_t block_;
};

/// Along one axis, outputs that share an output stage.
struct Band {
  Slice outputs;
  TapCounts taps;

  WindowAxis of(WindowAxis axis) const {
    axis.origin = axis.input_of(outputs.first, 0);
    axis.outputs = outputs.count;
    axis.trim();
    axis.taps = std::max<int64_t>(axis.taps, 1);
    return axis;
  }
};

std::vector<Band> bands_of(const Pool& pool, const WindowAxis& axis, const WindowAxis& with_zeros) {
  const bool zeros_can_win = pool.zeros != Padding{} && pool.from.zero_point > pool.clamp.min;
  if (pool.kind == Pool::Kind::max && !zeros_can_win) return {{{0, axis.outputs}}};
  std::vector<Band> bands;
  for (int64_t output = 0; output < axis.outputs; ++output) {
    const TapCounts taps = tap_counts(axis, with_zeros, output);
    if (bands.empty() || bands.back().taps != taps) bands.push_back({{output, 0}, taps});
    ++bands.back().outputs.count;
  }
  return bands;
}

/// Moves the sum by a half towards the even quotient, and doubles it. The top bit of the sum times
/// 2^31 / count is the quotient's lowest, at least near a tie, and elsewhere it does not matter.
ScaledChannel emit_tie_break(LaneProgram& program, const ScaledChannel& sum, int64_t count) {
  const int64_t factor = (int64_t{1} << 31) / count;
  const Register is_even = program.copy(sums);
  program.apply(AluOp::mul, is_even, factor);
  program.apply(AluOp::add, is_even, sum.bias * factor + int32_min);
  program.apply(AluOp::shr, is_even, 31);
  program.apply(AluOp::add, sums, is_even);
  program.release(is_even);
  program.apply(AluOp::mul, sums, 2);
  return {reciprocal_of(2 * count), 2 * sum.least - 1, 2 * sum.most + 1, 2 * sum.bias + 1};
}

LaneProgram pool_stage(const Pool& pool, TapCounts taps, const Features& core) {
  LaneProgram program(1);
  if (pool.kind == Pool::Kind::max) {
    const int64_t least =
        std::max<int64_t>(pool.clamp.min, taps.counted > taps.inside ? pool.from.zero_point : -128);
    if (core.extended) {
      const ScaledChannel unscaled{.multiplier = Multiplier::from(1), .bias = -max_offset};
      emit_rescaled_sums(program, {&unscaled, 1}, 0, {static_cast<int32_t>(least), pool.clamp.max},
                         core);
      return program;
    }
    program.apply(AluOp::add, sums, -max_offset);
    if (least > -128) program.apply(AluOp::max, sums, least);
    if (pool.clamp.max < 127) program.apply(AluOp::min, sums, pool.clamp.max);
    program.store(sums);
    return program;
  }
  const auto [count, offset, multiplier, zero_point, ties_to_even] = Averaging(pool, taps);
  ScaledChannel channel{multiplier, offset - 128 * taps.inside, offset + 127 * taps.inside, offset};
  if (ties_to_even) {
    channel = emit_tie_break(program, channel, count);
    program.store(emit_rescale(program, sums, {&channel, 1}, zero_point, pool.clamp));
  } else {
    emit_rescaled_sums(program, {&channel, 1}, zero_point, pool.clamp, core);
  }
  return program;
}

}  // namespace

void tile_pool(TaskBuilder& builder, const Pool& pool, const TensorLayout& input,
               const TensorLayout& output) {
  const bool takes_max = pool.kind == Pool::Kind::max;
  const Grouping grouping{pool.input.channels, pool.input.channels, 1};
  const Features& core = builder.config().core().features;
  std::optional<PoolByGemm> by_gemm;
  if (!core.extended) by_gemm.emplace(builder, grouping, takes_max);
  UnitWeights unit_weights(builder);
  const WindowAxes axes = axes_of(pool.window, pool.input);
  const WindowAxes with_zeros = axes_of(pool.window, pool.input, pool.zeros);
  const std::vector<Band> column_bands = bands_of(pool, axes.columns, with_zeros.columns);
  std::map<TapCounts, LaneProgram> stages;
  for (const Band& rows : bands_of(pool, axes.rows, with_zeros.rows)) {
    for (const Band& columns : column_bands) {
      Workload work{.images = input.images(),
                    .axes = {rows.of(axes.rows), columns.of(axes.columns)},
                    .grouping = grouping,
                    .weighted = false,
                    .passes = by_gemm && takes_max ? 3 : 1};
      const TapCounts taps = rows.taps * columns.taps;
      if (!stages.contains(taps)) stages.emplace(taps, pool_stage(pool, taps, core));
      const auto run = [&](Reduction& reduction) {
        SlidingWindow(builder, work, stages.at(taps))
            .run(work.axes, input,
                 output.sampled({rows.outputs.first, rows.outputs.count},
                                {columns.outputs.first, columns.outputs.count}),
                 reduction);
      };
      if (by_gemm) {
        run(*by_gemm);
        continue;
      }
      work.primitive =
          can_slide(work.axes.columns, builder.config()) ? Primitive::slide : Primitive::gather;
      PoolByReduce by_reduce(builder, work, takes_max ? nullptr : &unit_weights);
      run(by_reduce);
    }
  }
}

}  // namespace vtakit::compiler
