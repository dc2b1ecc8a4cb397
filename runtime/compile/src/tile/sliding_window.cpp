#include "tile/sliding_window.hpp"

#include <algorithm>

#include "vtakit/isa/program.hpp"

namespace vtakit::compiler {
namespace {

/// Taps that stay outside the image for the whole tile are left out.
std::vector<ReceptiveField> receptive_fields(const WindowAxis& axis, Slice outputs,
                                             int64_t taps_at_a_time) {
  std::vector<ReceptiveField> fields;
  for (const Slice& taps : cut({0, axis.taps}, taps_at_a_time)) {
    std::vector<Zone> zones = axis.zones_by_tap(outputs, taps);
    if (zones.empty()) continue;
    int64_t first = axis.inputs;
    int64_t last = 0;
    for (const Zone& zone : zones) {
      first = std::min(first, axis.input_of(zone.outputs.first, zone.taps.first));
      last = std::max(last, axis.input_of(zone.outputs.last(), zone.taps.last()));
    }
    const int64_t step = axis.input_step(outputs.count, taps.count);
    fields.push_back({taps, std::move(zones), {first, (last - first) / step + 1, step}});
  }
  return fields;
}

/// A lower bound, so that a layer that is far over the limit is refused before it is emitted.
int64_t least_instructions(const Workload& work, const Tiling& tiling, const LaneProgram& stage,
                           int64_t block) {
  const auto& [rows, columns] = work.axes;
  const int64_t tiles = work.images * ceil_div(rows.outputs, tiling.pixels.height) *
                        ceil_div(columns.outputs, tiling.pixels.width) *
                        ceil_div(ceil_div(work.grouping.filters, block), tiling.output_blocks);
  const auto tap_chunks = [](const WindowAxis& axis, int64_t taps) {
    return ceil_div(axis.taps_inside(axis.outputs / 2).count, taps);
  };
  const int64_t chunks =
      ceil_div(ceil_div(work.grouping.channels_per_group, block), tiling.input_blocks) *
      tap_chunks(rows, tiling.taps.height) * tap_chunks(columns, tiling.taps.width);
  return tiles * (chunks + std::ssize(stage.steps()));
}

}  // namespace

std::vector<BlockPair> block_pairs(const Chunk& chunk, const Grouping& grouping, int64_t block) {
  std::vector<BlockPair> pairs;
  for (int32_t output = 0; output < chunk.output_blocks.count; ++output) {
    const Slice inputs = grouping.input_blocks_of({chunk.output_blocks.first + output, 1}, block)
                             .within(chunk.input_blocks);
    for (int64_t input = inputs.first; input < inputs.end(); ++input) {
      pairs.push_back({static_cast<int32_t>(input - chunk.input_blocks.first), output});
    }
  }
  std::ranges::sort(pairs);
  return pairs;
}

SlidingWindow::SlidingWindow(TaskBuilder& builder, const Workload& work,
                             const LaneProgram& output_stage, int64_t runs,
                             const ForcedTiling& forced)
    : builder_(builder),
      grouping_(work.grouping),
      primitive_(work.primitive),
      plan_(plan_tiling(work, output_stage, builder.config(), forced)),
      epilogue_(builder, output_stage, ceil_div(grouping_.filters, builder.config().block())) {
  PerRole<Slots> slots = epilogue_.budget().slots(tiling_);
  for (const auto& [role, count] :
       {std::pair{Role::inputs, tiling_.inp_slots}, {Role::weights, tiling_.wgt_slots}}) {
    slots[role] = {count, builder.config().depth(buffer_of(role)) / count};
  }
  builder.begin_group(slots);
  check_limit(runs * least_instructions(work, tiling_, output_stage, builder.config().block()),
              max_instructions, "instructions");
  plan_.estimated_cycles *= runs;
}

void SlidingWindow::run(const WindowAxes& axes, const TensorLayout& input,
                        const TensorLayout& output, Reduction& reduction) {
  const auto accumulate = [&](const Tile& tile, Slice blocks, const ReceptiveField& rows,
                              const ReceptiveField& columns) {
    const Chunk chunk{tile.blocks, blocks, rows.taps, columns.taps};
    reduction.prefetch(chunk);
    const Tile source{tile.image, {0, rows.inputs.count}, {0, columns.inputs.count}, blocks};
    const Local inputs =
        builder_.load(Role::inputs, input.sampled(rows.inputs, columns.inputs).part_of(source));
    reduction.accumulate({axes, tile, chunk, rows, columns, inputs});
  };
  const auto compute = [&](const Tile& tile) {
    epilogue_.begin_task(tile);
    if (primitive_ == Primitive::gemm) epilogue_.clear(sums);
    const auto row_fields = receptive_fields(axes.rows, tile.rows, tiling_.taps.height);
    const auto column_fields = receptive_fields(axes.columns, tile.columns, tiling_.taps.width);
    for (const Slice& blocks :
         cut(grouping_.input_blocks_of(tile.blocks, builder_.config().block()),
             tiling_.input_blocks)) {
      for (const ReceptiveField& rows : row_fields) {
        for (const ReceptiveField& columns : column_fields) accumulate(tile, blocks, rows, columns);
      }
    }
    reduction.conclude(tile);
    epilogue_.end_task(output);
  };

  const Slice all_blocks{0, output.blocks()};
  for (const Slice& outer :
       cut(all_blocks,
           tiling_.outer == LoopOrder::filters ? tiling_.output_blocks : all_blocks.count)) {
    output.for_each_tile(outer, tiling_.output_blocks, tiling_.pixels, compute);
  }
}

}  // namespace vtakit::compiler
