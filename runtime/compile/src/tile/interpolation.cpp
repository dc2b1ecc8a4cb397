// Bilinear resizing with any shares. A pixel's weights then have up to 20 bits, too many for WGT,
// so the ALU multiplies. With the shares x and y, and a cell's corners a b above c d:
//
//   result = (A + x * B) + y * (C + x * D)      A = a, B = b - a, C = c - a, D = d - c - b + a
//
// Each letter is in units of the shares that it is not multiplied by. The letters are worked out
// once for each cell, and the brackets once for each output column of a row of cells. That leaves
// one product and one sum for each output.

#include "output_stage/rescale.hpp"
#include "tile/constant_weights.hpp"
#include "tile/epilogue.hpp"
#include "tile/resampling.hpp"
#include "tile/tile_size.hpp"

namespace vtakit::compiler {
namespace {

/// The first bracket of every row of cells, and then the second.
constexpr Register brackets{1};
/// A and C of every cell, and then B and D.
constexpr Register letters{2};

/// A share is two lanes of an input: so many of these, and the rest.
constexpr int64_t share_radix = 32;

ArrayId add_shares(TaskBuilder& builder, std::string_view what, const ResampledAxis& axis) {
  const Config& config = builder.config();
  Bytes elements(axis.samples.size() * config.lanes());
  for (int64_t first = 0; first < std::ssize(elements); first += config.block()) {
    const int64_t share = axis.samples[first / config.lanes()].share;
    elements[first] = static_cast<uint8_t>(share / share_radix);
    elements[first + 1] = static_cast<uint8_t>(share % share_radix);
  }
  return builder.add_constants(what, MemoryType::inp, elements);
}

class Interpolator {
 public:
  Interpolator(TaskBuilder& builder, const Resampling& resampling)
      : builder_(builder),
        resampling_(resampling),
        row_shares_(add_shares(builder, "row_shares", resampling.rows)),
        column_shares_(add_shares(builder, "column_shares", resampling.columns)),
        share_weights_(
            add_weights(builder, "radix", 1, [](int64_t /*entry*/, int64_t /*n*/, int64_t k) {
              return (k == 0 ? share_radix : 0) + (k == 1 ? 1 : 0);
            })) {
    // A, C, B and D. Where an axis has no shares, its letters are multiplied by 0.
    const std::array<CornerWeights, 4> corners{
        {{{{1, 0}, {0, 0}}}, {{{-1, 0}, {1, 0}}}, {{{-1, 1}, {0, 0}}}, {{{1, -1}, {-1, 1}}}}};
    corner_weights_ = add_corner_weights(builder, resampling, corners);
    const auto times = [](int64_t factor) {
      return ChannelScale{.multiplier = static_cast<int32_t>(factor)};
    };
    const int64_t x = resampling.columns.whole();
    const int64_t y = resampling.rows.whole();
    scales_ = add_scales(builder, std::array{times(x * y), times(x), times(y), resampling.scale});
  }

  void compute(const ResampledTile& tile) {
    const Local scales = builder_.load(Role::scales, scales_);
    const int64_t blocks = tile.outputs.blocks.count;
    const Slice& cell_rows = tile.rows.cells;
    const int64_t cell_row = tile.columns.cells.count * blocks;
    const int64_t output_row = tile.columns.outputs.count * blocks;
    work_out_letters(tile, scales);

    fill_with_shares(brackets, column_shares_, tile.columns.outputs,
                     {.blocks = blocks,
                      .rows = 2 * cell_rows.count,
                      .columns = tile.columns.outputs.count,
                      .dst_factors = {output_row, blocks},
                      .src_factors = {0, 1}});
    multiply_and_add(brackets, letters, 2 * cell_rows.count * cell_row,
                     {.iter_out = 2 * cell_rows.count,
                      .iter_in = blocks,
                      .dst = {output_row, 1},
                      .src = {cell_row, 1}},
                     uops_of(resampling_.columns, tile.columns, blocks));

    fill_with_shares(sums, row_shares_, tile.rows.outputs,
                     {.blocks = 1,
                      .rows = tile.rows.outputs.count,
                      .columns = output_row,
                      .dst_factors = {output_row, 1},
                      .src_factors = {1, 0}});
    multiply_and_add(sums, brackets, cell_rows.count * output_row,
                     {.iter_out = 1, .iter_in = output_row, .dst = {0, 1}, .src = {0, 1}},
                     uops_of(resampling_.rows, tile.rows, output_row));

    const Reduce to_bytes{.result = Reduce::Result::byte,
                          .blocks = 1,
                          .rows = 1,
                          .columns = tile.rows.outputs.count * output_row,
                          .scale = 3,
                          .dst_factors = {0, 1}};
    builder_.reduce({.loops = to_bytes, .dst = local_of(sums), .scale = scales}, {&blank_uop, 1});
  }

 private:
  void work_out_letters(const ResampledTile& tile, Local scales) {
    const Slice& rows = tile.rows.cells;
    const Slice& columns = tile.columns.cells;
    const int64_t blocks = tile.outputs.blocks.count;
    const Local weights = builder_.load(Role::weights, corner_weights_);
    for (int64_t letter = 0; letter < 4; ++letter) {
      ExtendedStep step{.dst = local_of(letters), .wgt = weights};
      step.loops.dst = letter * rows.count * columns.count * blocks;
      step.loops.dst_factors = {columns.count * blocks, blocks};
      step.loops.wgt = letter;
      if (letter < 3) {
        step.scale = scales;
        step.loops.scale = letter;
        step.loops.result = Reduce::Result::scaled;
      }
      sum_corners(builder_, resampling_, tile, step, {rows.first, rows.count},
                  {columns.first, columns.count});
    }
  }

  /// From each output of the span to its cell, where each of both has so many entries.
  static std::vector<Uop> uops_of(const ResampledAxis& axis, const ResampledAxis::Span& span,
                                  int64_t entries) {
    std::vector<Uop> uops;
    for (int64_t i = 0; i < span.outputs.count; ++i) {
      const int64_t cell = axis.samples[span.outputs.first + i].cell - span.cells.first;
      uops.push_back({static_cast<int32_t>(i * entries), static_cast<int32_t>(cell * entries)});
    }
    return uops;
  }

  void fill_with_shares(Register target, ArrayId shares, Slice outputs, Reduce loops) {
    loops.clear = true;
    ExtendedStep step{.loops = loops, .dst = local_of(target), .remark = {"the shares"}};
    step.wgt = builder_.load(Role::weights, share_weights_);
    step.src = builder_.load(
        Role::inputs, {shares, {.first_element = outputs.first, .run_length = outputs.count}});
    builder_.reduce(step, std::array{Uop{}});
  }

  /// target = target * source[factors + i] + source[i]
  void multiply_and_add(Register target, Register source, int64_t factors, const LoopNest& loops,
                        const std::vector<Uop>& uops) {
    std::vector<Uop> of_factors = uops;
    for (Uop& uop : of_factors) uop.src += static_cast<int32_t>(factors);
    builder_.alu({loops, AluOp::mul}, of_factors, local_of(target), local_of(source));
    builder_.alu({loops, AluOp::add}, uops, local_of(target), local_of(source));
  }

  TaskBuilder& builder_;
  const Resampling& resampling_;
  ArrayId row_shares_;
  ArrayId column_shares_;
  ArrayPart share_weights_;
  ArrayPart corner_weights_;
  ArrayPart scales_;
};

}  // namespace

void interpolate_by_alu(TaskBuilder& builder, const Resampling& resampling,
                        const TensorLayout& input, const TensorLayout& output) {
  const Config& config = builder.config();
  Interpolator interpolator(builder, resampling);
  PerRole<Slots> slots{};
  for (const Role role : {Role::inputs, Role::weights}) {
    slots[role] = slots_in(addressable(buffer_of(role), config), 4);
  }
  slots[Role::scales] = slots_in(config.depth(MemoryType::scale), 2);
  // Half of ACC is for two tiles of the result, and half for six arrays the size of their inputs.
  const int64_t acc = addressable(MemoryType::acc, config);
  const ResamplingRoom room{std::min(acc / 4, slots[Role::inputs].entries_each),
                            std::min(acc / 12, slots[Role::inputs].entries_each),
                            /*widens_rows=*/true};
  slots[Role::register0] = {2, room.outputs};
  slots[local_of(brackets).role] = {1, 2 * room.inputs};
  slots[local_of(letters).role] = {1, 4 * room.inputs};
  builder.begin_group(slots);
  for_each_resampled_tile(builder, resampling, room, input, output,
                          [&](const ResampledTile& tile) { interpolator.compute(tile); });
}

}  // namespace vtakit::compiler
