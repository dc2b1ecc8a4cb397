#include "tile/resampling.hpp"

#include <bit>
#include <cmath>

#include "tile/constant_weights.hpp"

namespace vtakit::compiler {

ResampledAxis::ResampledAxis(std::span<const int64_t> sources) {
  for (const int64_t source : sources) samples.push_back({source});
}

ResampledAxis::ResampledAxis(std::span<const Interpolate::Mixture> mixtures, int64_t inputs) {
  constexpr int finest = Interpolate::share_bits;
  uint64_t all_shares = 1 << finest;
  for (const auto& [first, second, real_share] : mixtures) {
    const int64_t share = first == second ? 0 : std::llround(std::ldexp(real_share, finest));
    samples.push_back(share == 1 << finest ? Sample{second} : Sample{first, share});
    all_shares |= share;
  }
  bits = finest - std::countr_zero(all_shares);
  reach = bits > 0 ? 1 : 0;
  for (Sample& sample : samples) {
    sample.share >>= finest - bits;
    // The last input begins no cell.
    if (sample.cell + reach == inputs) sample = {sample.cell - 1, whole()};
  }
}

std::vector<ResampledAxis::Span> ResampledAxis::cut(int64_t most_outputs,
                                                    int64_t most_inputs) const {
  const int64_t even = even_size(std::ssize(samples), most_outputs);
  std::vector<Span> spans;
  for (int64_t output = 0; const auto& [cell, share] : samples) {
    const Slice alone{cell, 1};
    const Slice before = spans.empty() ? alone : spans.back().cells;
    const Slice cells =
        Slice::between(std::min(before.first, cell), std::max(before.end(), cell + 1));
    if (spans.empty() || spans.back().outputs.count == even || cells.count + reach > most_inputs) {
      spans.push_back({{output, 1}, alone});
    } else {
      spans.back().cells = cells;
      ++spans.back().outputs.count;
    }
    ++output;
  }
  return spans;
}

void for_each_resampled_tile(TaskBuilder& builder, const Resampling& resampling,
                             const ResamplingRoom& room, const TensorLayout& input,
                             const TensorLayout& output,
                             const std::function<void(const ResampledTile&)>& compute) {
  // Neighbours share their inputs, so a tile is near a square.
  const int64_t least = std::min(room.outputs, room.inputs);
  const int64_t blocks =
      even_size(output.blocks(), std::clamp<int64_t>(least / 64, 1, max_reduce_blocks));
  const int64_t outputs = room.outputs / blocks;
  const int64_t inputs = room.inputs / blocks;
  const int64_t widest_input = inputs / (1 + resampling.rows.reach);
  const int64_t wanted =
      std::max<int64_t>(2 * std::llround(std::sqrt(outputs)), outputs / output.shape().height);
  const int64_t widest = std::min(
      {outputs, wanted, room.widens_rows ? std::max<int64_t>(widest_input / 4, 1) : outputs});
  const auto column_spans = resampling.columns.cut(widest, std::min(widest_input, wanted + 1));

  for (const auto& columns : column_spans) {
    const Slice input_columns = resampling.columns.inputs_of(columns);
    const int64_t width =
        std::max(input_columns.count, room.widens_rows ? columns.outputs.count : 0);
    const auto row_spans = resampling.rows.cut(outputs / columns.outputs.count, inputs / width);
    for (int64_t image = 0; image < output.images(); ++image) {
      for (const auto& rows : row_spans) {
        for (const Slice& part : cut({0, output.blocks()}, blocks)) {
          ResampledTile tile{{image, rows.outputs, columns.outputs, part},
                             rows,
                             columns,
                             {image, resampling.rows.inputs_of(rows), input_columns, part}};
          builder.begin_task(tile.outputs);
          tile.loaded = builder.load(Role::inputs, input.part_of(tile.inputs));
          compute(tile);
          builder.store(local_of(sums), output.part_of(tile.outputs));
        }
      }
    }
  }
}

// Columns enter the window from the left, each from the top, and the newest input is at 0.
ArrayPart add_corner_weights(TaskBuilder& builder, const Resampling& resampling,
                             std::span<const CornerWeights> weights) {
  const int64_t down = resampling.rows.reach;
  const int64_t across = resampling.columns.reach;
  return add_weights(builder, "corners", std::ssize(weights),
                     [&](int64_t entry, int64_t /*n*/, int64_t k) -> int64_t {
                       const int64_t column = across - k / (1 + down);
                       return column < 0 ? 0 : weights[entry][down - k % (1 + down)][column];
                     });
}

void sum_corners(TaskBuilder& builder, const Resampling& resampling, const ResampledTile& tile,
                 ExtendedStep step, const Range& rows, const Range& columns) {
  const int64_t column_entries = tile.inputs.blocks.count;
  const int64_t row_entries = tile.inputs.columns.count * column_entries;
  const int64_t down = resampling.rows.reach;
  const int64_t across = resampling.columns.reach;
  // The window keeps the side that a cell shares with the one before.
  const int64_t new_columns = columns.step == 1 ? 1 : 1 + across;
  std::vector<Uop> uops;
  for (int64_t j = 0; j < new_columns; ++j) {
    for (int64_t i = 0; i <= down; ++i) {
      uops.push_back({.src = static_cast<int32_t>(i * row_entries + j * column_entries)});
    }
  }
  step.src = tile.loaded;
  Reduce& loops = step.loops;
  loops.kind = Reduce::Kind::window;
  loops.clear = loops.src_per_block = true;
  loops.blocks = column_entries;
  loops.rows = rows.count;
  loops.columns = columns.count;
  loops.src = tile.inputs.entry_of(rows.first, columns.first, tile.inputs.blocks.first);
  loops.src_factors = {rows.step * row_entries, columns.step * column_entries};
  loops.zero_point = resampling.zero_point;
  loops.lead = (1 + down) * (1 + across) - 1;
  builder.reduce(step, uops);
}

}  // namespace vtakit::compiler
