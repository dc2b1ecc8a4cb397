#include "tile/reduce_writer.hpp"

#include <algorithm>

#include "arithmetic/fixed_point.hpp"
#include "reach.hpp"

namespace vtakit::compiler {
namespace {

/// The parts of `zones` among some outputs, with those of some taps that they have inside.
std::vector<Zone> zones_within(const std::vector<Zone>& zones, Slice outputs, Slice taps) {
  std::vector<Zone> parts;
  auto zone = std::ranges::partition_point(
      zones, [&](const Zone& each) { return each.outputs.end() <= outputs.first; });
  for (; zone != zones.end() && zone->outputs.first < outputs.end(); ++zone) {
    parts.push_back({zone->outputs.within(outputs), zone->taps.within(taps)});
  }
  return parts;
}

/// For the tile's first block, and without terms.
ExtendedStep step_over(const Tile& tile, Slice rows, const Range& columns) {
  ExtendedStep step{.dst = local_of(sums)};
  step.remark = {.rows = rows, .columns = {columns.first, (columns.count - 1) * columns.step + 1}};
  step.loops.blocks = 1;
  step.loops.rows = rows.count;
  step.loops.columns = columns.count;
  step.loops.dst = tile.entry_of(rows.first, columns.first, tile.blocks.first);
  step.loops.dst_factors = {tile.columns.count * tile.blocks.count,
                            columns.step * tile.blocks.count};
  return step;
}

}  // namespace

bool can_slide(const WindowAxis& columns, const Config& config) {
  const int64_t widest = std::min({config.block(), addressable(MemoryType::inp, config)});
  if (!config.core().features.extended || columns.taps > widest ||
      longest_reduce_list(config) < config.block() || Overlap(columns).new_taps >= columns.taps) {
    return false;
  }
  // A row's run of steps begins and ends on the image.
  return std::ranges::none_of(columns.zones(), [](const Zone& zone) { return zone.taps.empty(); });
}

std::vector<Slice> window_passes(Slice tap_rows, int64_t kernel_width, int64_t block) {
  return cut(tap_rows, block / kernel_width);
}

ReduceWriter::ReduceWriter(TaskBuilder& builder, const WindowAxes& axes, const Grouping& grouping,
                           int32_t zero_point)
    : builder_(builder),
      grouping_(grouping),
      zero_point_(zero_point),
      row_zones_(axes.rows.zones()),
      column_zones_(axes.columns.zones()) {}

void ReduceWriter::for_each_zone(const LoadedChunk& loaded, const ZoneVisitor& visit) const {
  const auto& [down, across] = loaded.axes;
  const Chunk& chunk = loaded.chunk;
  const Factors tap_step = loaded.entries_between(down.dilation, across.dilation);
  const auto column_zones = zones_within(column_zones_, loaded.tile.columns, chunk.tap_columns);
  for (const auto& [rows, tap_rows] : zones_within(row_zones_, loaded.tile.rows, chunk.tap_rows)) {
    for (const auto& [columns, tap_columns] : column_zones) {
      if (tap_rows.empty() || tap_columns.empty()) continue;
      ExtendedStep step = step_over(loaded.tile, rows, {columns.first, columns.count});
      step.remark.tap_rows = tap_rows;
      step.remark.tap_columns = tap_columns;
      step.src = loaded.inputs;
      step.loops.zero_point = zero_point_;
      step.loops.src =
          loaded.entry_of(rows.first, tap_rows.first, columns.first, tap_columns.first);
      step.loops.src_factors = loaded.entries_between(down.stride, across.stride);

      std::vector<Tap> taps;
      for (int64_t i = 0; i < tap_rows.count; ++i) {
        const int64_t row = tap_rows.first + i - chunk.tap_rows.first;
        for (int64_t j = 0; j < tap_columns.count; ++j) {
          const int64_t column = tap_columns.first + j - chunk.tap_columns.first;
          taps.push_back({row * chunk.tap_columns.count + column,
                          static_cast<int32_t>(i * tap_step.outer + j * tap_step.inner)});
        }
      }
      visit(step, taps);
    }
  }
}

void ReduceWriter::go_over_channels(ExtendedStep& step, const LoadedChunk& loaded, Slice blocks) {
  step.loops.blocks = blocks.count;
  step.loops.dst += blocks.first - loaded.tile.blocks.first;
  step.loops.src_per_block = true;
}

void ReduceWriter::gather_products(const LoadedChunk& loaded, Slice blocks,
                                   std::span<const BlockPair> pairs, Local weights) {
  const int64_t first = blocks.first - loaded.tile.blocks.first;
  for_each_zone(loaded, [&](ExtendedStep step, std::span<const Tap> taps) {
    step.wgt = weights;
    step.loops.wgt_block = 1;
    // The terms of one output block. Those of the next lie one entry further in WGT.
    const auto add_terms_of = [&](int64_t output) {
      std::vector<Uop> uops;
      for (const Tap& tap : taps) {
        for (auto weight = static_cast<int32_t>(tap.number * std::ssize(pairs));
             const BlockPair pair : pairs) {
          if (pair.output == output) uops.push_back({0, tap.entry + pair.input, weight});
          ++weight;
        }
      }
      builder_.reduce(step, uops);
    };
    if (grouping_.groups > 1 && grouping_.is_channelwise()) {
      go_over_channels(step, loaded, blocks);
      return add_terms_of(first);
    }
    step.loops.dst += first;
    step.loops.blocks = grouping_.groups == 1 ? blocks.count : 1;
    for (int64_t output = first; output < first + blocks.count; output += step.loops.blocks) {
      add_terms_of(output);
      ++step.loops.dst;
    }
  });
}

void ReduceWriter::gather_sums(const LoadedChunk& loaded, Local identity) {
  for_each_zone(loaded, [&](ExtendedStep step, std::span<const Tap> taps) {
    go_over_channels(step, loaded, loaded.chunk.input_blocks);
    step.wgt = identity;
    std::vector<Uop> uops;
    for (const Tap& tap : taps) uops.push_back({.src = tap.entry});
    builder_.reduce(step, uops);
  });
}

void ReduceWriter::gather_maxima(const LoadedChunk& loaded) {
  const Config& config = builder_.config();
  const int64_t longest = std::min(config.block(), longest_reduce_list(config));
  const int32_t farthest = largest_uop(config).src;
  for_each_zone(loaded, [&](ExtendedStep step, std::span<const Tap> taps) {
    go_over_channels(step, loaded, loaded.chunk.input_blocks);
    step.loops.kind = Reduce::Kind::maximum;
    while (!taps.empty()) {
      std::vector<Uop> uops;
      for (const Tap& tap : taps.first(std::min(std::ssize(taps), longest))) {
        if (tap.entry - taps.front().entry > farthest) break;
        uops.push_back({.src = tap.entry - taps.front().entry});
      }
      ExtendedStep part = step;
      part.loops.src += taps.front().entry;
      part.loops.taps = std::ssize(uops);
      part.loops.lead = part.loops.taps - 1;
      builder_.reduce(part, uops);
      taps = taps.subspan(uops.size());
    }
  });
}

void ReduceWriter::slide(const LoadedChunk& loaded, Slice tap_rows,
                         const std::optional<WindowWeights>& weights) {
  const Tile& tile = loaded.tile;
  const Slice all_blocks = loaded.chunk.input_blocks;
  const Slice blocks = weights ? weights->blocks.value_or(all_blocks) : all_blocks;
  const int64_t interleaved = Overlap(loaded.axes.columns).interleaved;
  for (const Zone& rows : zones_within(row_zones_, tile.rows, tap_rows)) {
    if (rows.taps.empty()) continue;
    for (int64_t run = 0; run < std::min(interleaved, tile.columns.count); ++run) {
      const Range columns{tile.columns.first + run, ceil_div(tile.columns.count - run, interleaved),
                          interleaved};
      ExtendedStep step = step_over(tile, rows.outputs, columns);
      go_over_channels(step, loaded, blocks);
      step.loops.src = blocks.first - all_blocks.first;
      if (weights) {
        step.loops.kind = Reduce::Kind::window;
        step.wgt = weights->local;
        step.loops.wgt = weights->first;
        step.loops.wgt_block = weights->blocks ? 1 : 0;
      } else {
        step.loops.kind = Reduce::Kind::maximum;
        step.loops.taps = tap_rows.count * loaded.axes.columns.taps;
      }
      slide_run(step, loaded, rows, tap_rows, columns);
    }
  }
}

/// The run's steps bring the columns of taps from the first that is inside the image, each from the
/// top, and end with the last output's last tap.
void ReduceWriter::slide_run(ExtendedStep step, const LoadedChunk& loaded, const Zone& rows,
                             Slice tap_rows, const Range& columns) const {
  const auto& [down, across] = loaded.axes;
  const int64_t new_taps = Overlap(across).new_taps;
  const int64_t first_tap = across.taps_inside(columns.first).first;
  const int64_t end_tap =
      across.taps_inside(columns.first + (columns.count - 1) * columns.step).end();
  const int64_t columns_inside = (columns.count - 1) * new_taps + end_tap - first_tap;
  const Factors tap_step = loaded.entries_between(down.dilation, across.dilation);

  std::vector<Uop> uops;
  for (int64_t j = 0; j < new_taps; ++j) {
    for (int64_t i = tap_rows.first; i < tap_rows.end(); ++i) {
      const bool is_inside = j < columns_inside && i >= rows.taps.first && i < rows.taps.end();
      const int64_t entry = (i - rows.taps.first) * tap_step.outer + j * tap_step.inner;
      uops.push_back(is_inside ? Uop{.src = static_cast<int32_t>(entry)} : blank_uop);
    }
  }
  step.src = loaded.inputs;
  step.loops.zero_point = zero_point_;
  step.loops.src += loaded.entry_of(rows.outputs.first, rows.taps.first, columns.first, first_tap);
  step.loops.src_factors = {loaded.entries_between(down.stride, 0).outer,
                            columns_inside > new_taps ? new_taps * tap_step.inner : 0};
  step.loops.lead = (across.taps - first_tap) * tap_rows.count - 1;
  step.loops.trail = (across.taps - end_tap) * tap_rows.count;
  builder_.reduce(step, uops);
}

void ReduceWriter::conclude(const Tile& tile) {
  const Slice all_taps{0, int32_max};
  const auto column_zones = zones_within(column_zones_, tile.columns, all_taps);
  for (const auto& [rows, tap_rows] : zones_within(row_zones_, tile.rows, all_taps)) {
    for (const auto& [columns, tap_columns] : column_zones) {
      if (!tap_rows.empty() && !tap_columns.empty()) continue;
      // The window lies wholly in the padding, but the output stage still needs a sum.
      ExtendedStep step = step_over(tile, rows, {columns.first, columns.count});
      step.loops.blocks = tile.blocks.count;
      builder_.reduce(step, {&blank_uop, 1});
    }
  }
  builder_.clear_first_sums();
}

}  // namespace vtakit::compiler
