// Nearest resizing, and bilinear resizing whose weights fit a byte, as they do for a factor of 2 or
// 4. Resizing repeats a pattern, so a tile's outputs fall into a few *runs*: evenly spaced outputs
// with one share, whose cells are evenly spaced too. From 4 rows to 6, the nearest are 0 0 1 2 2 3,
// which makes three runs: outputs 0 and 3, 1 and 4, 2 and 5. A run of rows and a run of columns are
// one REDUCE, with one set of weights.

#include <map>

#include "arithmetic/averaging.hpp"
#include "arithmetic/exact_mixture.hpp"
#include "output_stage/rescale.hpp"
#include "tile/epilogue.hpp"
#include "tile/layers.hpp"
#include "tile/resampling.hpp"
#include "tile/tile_size.hpp"

namespace vtakit::compiler {
namespace {

struct ResizeRun {
  Range outputs;
  Range cells;
  int64_t share = 0;
};

std::vector<ResizeRun> runs_with_period(const ResampledAxis& axis, Slice outputs, int64_t period) {
  std::vector<ResizeRun> runs;
  for (int64_t phase = outputs.first; phase < outputs.first + period; ++phase) {
    for (int64_t output = phase; output < outputs.end(); output += period) {
      const auto [cell, share] = axis.samples[output];
      if (output > phase && share == runs.back().share) {
        ResizeRun& run = runs.back();
        const int64_t rise = cell - axis.samples[output - period].cell;
        if (rise >= 0 && (run.cells.count == 1 || rise == run.cells.step)) {
          run.cells.step = rise;
          run.outputs.count = ++run.cells.count;
          continue;
        }
      }
      runs.push_back({{output, 1, period}, {cell, 1, 1}, share});
    }
  }
  return runs;
}

/// The fewest that any period gives, for each span of an axis that is asked for.
class FewestRuns {
 public:
  explicit FewestRuns(const ResampledAxis& axis) : axis_(axis) {}

  const std::vector<ResizeRun>& operator[](Slice outputs) {
    constexpr int64_t longest_period = 32;
    std::vector<ResizeRun>& best = known_[outputs];
    if (!best.empty()) return best;
    best = runs_with_period(axis_, outputs, 1);
    for (int64_t period = 2; period <= std::min(longest_period, std::ssize(best) - 1); ++period) {
      std::vector<ResizeRun> runs = runs_with_period(axis_, outputs, period);
      if (runs.size() < best.size()) best = std::move(runs);
    }
    return best;
  }

 private:
  const ResampledAxis& axis_;
  std::map<Slice, std::vector<ResizeRun>> known_;
};

/// Numbers the shares that occur.
std::map<int64_t, int64_t> distinct_shares(const ResampledAxis& axis) {
  std::map<int64_t, int64_t> numbers;
  for (const auto& [cell, share] : axis.samples) numbers.emplace(share, 0);
  for (int64_t next = 0; auto& [share, number] : numbers) number = next++;
  return numbers;
}

bool weights_fit(const Resampling& resampling, const Config& config) {
  const auto& [rows, columns, zero_point, scale] = resampling;
  return rows.whole() * columns.whole() <= 128 &&
         std::ssize(distinct_shares(rows)) * std::ssize(distinct_shares(columns)) <=
             config.depth(MemoryType::wgt) / 2;
}

void resample_by_runs(TaskBuilder& builder, const Resampling& resampling, const TensorLayout& input,
                      const TensorLayout& output) {
  const Config& config = builder.config();
  const auto row_shares = distinct_shares(resampling.rows);
  const auto column_shares = distinct_shares(resampling.columns);
  // They are negative, since one may be 128.
  std::vector<CornerWeights> corners;
  for (const auto& [lower, row_number] : row_shares) {
    const int64_t upper = resampling.rows.whole() - lower;
    for (const auto& [right, column_number] : column_shares) {
      const int64_t left = resampling.columns.whole() - right;
      corners.push_back({{{-upper * left, -upper * right}, {-lower * left, -lower * right}}});
    }
  }
  const ArrayPart weights = add_corner_weights(builder, resampling, corners);
  const ArrayPart scale = add_scales(builder, std::array{negated(resampling.scale)});

  PerRole<Slots> slots{};
  for (const Role role : {Role::weights, Role::scales, Role::register0}) {
    slots[role] = slots_in(transferable(buffer_of(role), config), 2);
  }
  slots[Role::inputs] = slots_in(addressable(MemoryType::inp, config), 2);
  builder.begin_group(slots);

  FewestRuns row_runs(resampling.rows);
  FewestRuns column_runs(resampling.columns);
  const auto compute = [&](const ResampledTile& tile) {
    ExtendedStep step{.dst = local_of(sums)};
    step.wgt = builder.load(Role::weights, weights);
    step.scale = builder.load(Role::scales, scale);
    step.loops.result = Reduce::Result::byte;
    const Tile& result = tile.outputs;
    for (const ResizeRun& rows : row_runs[result.rows]) {
      for (const ResizeRun& columns : column_runs[result.columns]) {
        step.loops.dst =
            result.entry_of(rows.outputs.first, columns.outputs.first, result.blocks.first);
        step.loops.dst_factors = {rows.outputs.step * result.columns.count * result.blocks.count,
                                  columns.outputs.step * result.blocks.count};
        step.loops.wgt =
            row_shares.at(rows.share) * std::ssize(column_shares) + column_shares.at(columns.share);
        sum_corners(builder, resampling, tile, step, rows.cells, columns.cells);
      }
    }
  };
  const ResamplingRoom room{
      std::min(slots[Role::register0].entries_each, 2 * best_tile_entries(output, config)),
      slots[Role::inputs].entries_each};
  for_each_resampled_tile(builder, resampling, room, input, output, compute);
}

}  // namespace

void tile_resize(TaskBuilder& builder, const Resize& resize, const TensorLayout& input,
                 const TensorLayout& output) {
  resample_by_runs(builder,
                   {ResampledAxis(resize.rows), ResampledAxis(resize.columns), 0, unit_scale()},
                   input, output);
}

void tile_interpolation(TaskBuilder& builder, const Interpolate& op, const TensorLayout& input,
                        const TensorLayout& output) {
  Resampling resampling{{op.rows, input.shape().height}, {op.columns, input.shape().width}};
  const int bits = resampling.rows.bits + resampling.columns.bits;
  if (op.to.rounding == Rounding::onnx) {
    resampling.zero_point = op.from.zero_point;
    resampling.scale =
        channel_scale({multiplier_of(op).shifted(mixture_bits - bits)}, op.to.zero_point);
  } else {
    resampling.scale = channel_scale({reciprocal_of(int64_t{1} << bits)});
  }
  (weights_fit(resampling, builder.config()) ? resample_by_runs : interpolate_by_alu)(
      builder, resampling, input, output);
}

}  // namespace vtakit::compiler
