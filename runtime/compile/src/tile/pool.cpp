// A pool is a depthwise convolution whose only weights are an identity matrix and its negative.

#include <map>
#include <utility>

#include "arithmetic/averaging.hpp"
#include "output_stage/rescale.hpp"
#include "tile/layers.hpp"
#include "tile/sliding_window.hpp"

namespace vtakit::compiler {
namespace {

/// A maximum is kept this much too high, so that a cleared accumulator is below any value.
constexpr int16_t max_offset = 128;

ArrayPart add_diagonal(TaskBuilder& builder, int8_t value) {
  const int64_t block = builder.config().block();
  std::vector<int8_t> entry(block * block);
  for (int64_t lane = 0; lane < block; ++lane) entry[lane * block + lane] = value;
  return {
      builder.add_constants(value > 0 ? "identity" : "negation", MemoryType::wgt, bytes_of(entry))};
}

class Pooler final : public Reduction {
 public:
  Pooler(TaskBuilder& builder, const Grouping& grouping, bool takes_max)
      : builder_(builder), grouping_(grouping), plus_(add_diagonal(builder, 1)) {
    if (takes_max) minus_ = add_diagonal(builder, -1);
  }

  void accumulate(const Chunk& chunk, Local inputs, std::span<const Patch> patches) override {
    const auto pairs = block_pairs(chunk, grouping_, builder_.config().block());
    const Local plus = builder_.load(Role::weights, plus_);
    const Local minus = minus_ ? builder_.load(Role::weights, *minus_) : Local{};
    for (const Patch& patch : patches) {
      std::vector<Uop> uops;
      for (int64_t i = patch.tap_rows.first; i < patch.tap_rows.end(); ++i) {
        for (int64_t j = patch.tap_columns.first; j < patch.tap_columns.end(); ++j) {
          for (const BlockPair pair : pairs) uops.push_back(patch.uop(i, j, pair, 0));
          if (!minus_) continue;
          // max(m, x + offset) is max(m - x, offset) + x, for which x need never be in ACC.
          builder_.gemm(patch.loops, uops, local_of(sums), inputs, minus);
          builder_.alu({patch.loops, AluOp::max, /*use_imm=*/true, max_offset}, uops,
                       local_of(sums));
          builder_.gemm(patch.loops, std::exchange(uops, {}), local_of(sums), inputs, plus);
        }
      }
      builder_.gemm(patch.loops, uops, local_of(sums), inputs, plus);
    }
  }

 private:
  TaskBuilder& builder_;
  Grouping grouping_;
  ArrayPart plus_;
  std::optional<ArrayPart> minus_;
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

LaneProgram pool_stage(const Pool& pool, TapCounts taps) {
  LaneProgram program(1);
  if (pool.kind == Pool::Kind::max) {
    const int64_t least =
        std::max<int64_t>(pool.clamp.min, taps.counted > taps.inside ? pool.from.zero_point : -128);
    program.apply(AluOp::add, sums, -max_offset);
    if (least > -128) program.apply(AluOp::max, sums, least);
    if (pool.clamp.max < 127) program.apply(AluOp::min, sums, pool.clamp.max);
    program.emit(sums);
    return program;
  }
  const auto [count, offset, multiplier, zero_point, ties_to_even] = Averaging(pool, taps);
  ScaledChannel channel{multiplier, offset - 128 * taps.inside, offset + 127 * taps.inside, offset};
  if (ties_to_even) channel = emit_tie_break(program, channel, count);
  program.emit(emit_rescale(program, sums, {&channel, 1}, zero_point, pool.clamp));
  return program;
}

}  // namespace

void tile_pool(TaskBuilder& builder, const Pool& pool, const TensorLayout& input,
               const TensorLayout& output) {
  const bool takes_max = pool.kind == Pool::Kind::max;
  const Grouping grouping{pool.input.channels, pool.input.channels, 1};
  Pooler pooler(builder, grouping, takes_max);
  const WindowAxes axes = axes_of(pool.window, pool.input);
  const WindowAxes with_zeros = axes_of(pool.window, pool.input, pool.zeros);
  const std::vector<Band> column_bands = bands_of(pool, axes.columns, with_zeros.columns);
  std::map<TapCounts, LaneProgram> stages;
  for (const Band& rows : bands_of(pool, axes.rows, with_zeros.rows)) {
    for (const Band& columns : column_bands) {
      const Workload work{.images = input.images(),
                          .axes = {rows.of(axes.rows), columns.of(axes.columns)},
                          .grouping = grouping,
                          .weighted = false,
                          .passes = takes_max ? 3 : 1};
      const TapCounts taps = rows.taps * columns.taps;
      if (!stages.contains(taps)) stages.emplace(taps, pool_stage(pool, taps));
      SlidingWindow(builder, work, stages.at(taps))
          .run(work.axes, input,
               output.sampled({rows.outputs.first, rows.outputs.count},
                              {columns.outputs.first, columns.outputs.count}),
               pooler);
    }
  }
}

}  // namespace vtakit::compiler
