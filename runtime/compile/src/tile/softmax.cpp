// The two layers of a softmax that read the planes of its exponentials. place/softmax.hpp has the
// whole.

#include "output_stage/softmax_scale.hpp"
#include "place/exponential_planes.hpp"
#include "tile/constant_weights.hpp"
#include "tile/epilogue.hpp"
#include "tile/layers.hpp"
#include "tile/tile_size.hpp"

namespace vtakit::compiler {

void tile_softmax_scales(TaskBuilder& builder, const TensorLayout& planes,
                         const TensorLayout& output) {
  // Each plane is summed by itself, since its weight is too large for WGT.
  constexpr auto terms = exponential_planes::rounded;
  LaneProgram program(std::ssize(terms));
  for (std::size_t i = 1; i < terms.size(); ++i) {
    program.apply(AluOp::mul, static_cast<Register>(i),
                  1 << (terms[i].first_bit - Exponentials::sum_shift));
    program.apply(AluOp::add, sums, static_cast<Register>(i));
    program.release(static_cast<Register>(i));
  }
  emit_softmax_scale(program, sums,
                     {.bias = -exponential_planes::half,
                      .twice = true,
                      .zero_point = -128,
                      .min = -128,
                      .max = 127});

  const ArrayPart negation = add_diagonal(builder, -1);
  Epilogue epilogue(builder, program, output.blocks());
  const Slots inputs = slots_in(addressable(MemoryType::inp, builder.config()), 2);
  const int64_t blocks = even_size(
      output.blocks(),
      std::min({epilogue.budget().max_pixels(1, 1), inputs.entries_each, max_reduce_blocks}));
  PerRole<Slots> slots = epilogue.budget().slots({.output_blocks = blocks, .out_slots = 1});
  slots[Role::inputs] = inputs;
  slots[Role::weights] = {1, 1};
  builder.begin_group(slots);

  const Slice row{0, planes.shape().width};
  output.for_each_tile({0, output.blocks()}, blocks, {1, 1}, [&](const Tile& tile) {
    epilogue.begin_task(tile);
    const Local weights = builder.load(Role::weights, negation);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      for (const Slice& columns : cut(row, even_size(row.count, inputs.entries_each / blocks))) {
        ExtendedStep step{.dst = local_of(static_cast<Register>(i)), .wgt = weights};
        step.src = builder.load(Role::inputs,
                                planes.part_of({0, {terms[i].row, 1}, columns, tile.blocks}));
        step.loops = {.clear = columns.first == 0,
                      .blocks = tile.blocks.count,
                      .rows = 1,
                      .columns = 1,
                      .src_per_block = true,
                      .zero_point = exponential_planes::zero_point};
        std::vector<Uop> uops;
        uops.reserve(columns.count);
        for (int64_t j = 0; j < columns.count; ++j) {
          uops.push_back({.src = static_cast<int32_t>(j * tile.blocks.count)});
        }
        builder.reduce(step, uops);
      }
    }
    epilogue.end_task(output);
  });
}

void tile_softmax_shares(TaskBuilder& builder, const TensorLayout& planes,
                         const TensorLayout& scales, const TensorLayout& output) {
  const Config& config = builder.config();
  // Two planes make 16 bits. The higher enters the window twice, as 256 is no weight.
  const ArrayPart byte_weights =
      add_weights(builder, "bytes", 1, [](int64_t /*entry*/, int64_t /*n*/, int64_t k) {
        return (k < 2 ? -128 : 0) + (k == 2 ? -1 : 0);
      });
  PerRole<Slots> slots{};
  slots[Role::inputs] = slots_in(addressable(MemoryType::inp, config), 4);
  slots[Role::weights] = {1, 1};
  slots[Role::scales] = slots_in(config.depth(MemoryType::scale), 2);
  slots[Role::register0] = slots_in(transferable(MemoryType::acc, config), 2);
  builder.begin_group(slots);
  const int64_t room =
      std::min(slots[Role::inputs].entries_each / 2, slots[Role::register0].entries_each);
  const int64_t blocks =
      even_size(output.blocks(), std::min(room, slots[Role::scales].entries_each));

  const auto add_task = [&](const Tile& tile) {
    builder.begin_task(tile);
    const Local weights = builder.load(Role::weights, byte_weights);
    const Local scale = builder.load(
        Role::scales,
        {scales.array(),
         {.first_element = scales.first_element() + tile.blocks.first * channel_scale_bytes,
          .run_length = tile.blocks.count * channel_scale_bytes}});
    const auto next_plane = static_cast<int32_t>(tile.pixels() * tile.blocks.count);
    for (const auto& lower : {exponential_planes::bytes[0], exponential_planes::bytes[2]}) {
      ExtendedStep step{.dst = local_of(sums), .wgt = weights};
      step.src = builder.load(Role::inputs,
                              planes.part_of({0, {lower.row, 2}, tile.columns, tile.blocks}));
      step.loops = {.kind = Reduce::Kind::window,
                    .wide = lower.first_bit == wide_shift,
                    .blocks = tile.blocks.count,
                    .rows = 1,
                    .columns = tile.columns.count,
                    .dst_factors = {0, tile.blocks.count},
                    .src_factors = {0, tile.blocks.count},
                    .src_per_block = true,
                    .zero_point = exponential_planes::zero_point,
                    .lead = 2};
      builder.reduce(step, std::array{Uop{}, Uop{.src = next_plane}, Uop{.src = next_plane}});
    }
    builder.clear_first_sums();
    builder.rescale_last_sums(scale, /*per_block=*/true);
    builder.store(local_of(sums), output.part_of(tile));
  };
  for (const Slice& among : cut({0, output.blocks()}, blocks)) {
    output.for_each_tile(among, blocks, tile_pixels(output, room / blocks), add_task);
  }
}

}  // namespace vtakit::compiler
