// ADD and MUL on VTA. Both inputs are loaded into ACC, and a lane program does the rest.

#include "arithmetic/exact_product.hpp"
#include "output_stage/add_stage.hpp"
#include "output_stage/rescale.hpp"
#include "tile/epilogue.hpp"
#include "tile/layers.hpp"
#include "tile/tile_size.hpp"

namespace vtakit::compiler {
namespace {

void tile_lane_program(TaskBuilder& builder, const LaneProgram& program, TensorLayout a,
                       TensorLayout b, TensorLayout output) {
  flatten_together({&a, &b, &output});
  const AccumulatorBudget budget(program, builder.config());
  const int64_t out_slots = budget.max_pixels(1, 2) > 0 ? 2 : 1;
  const int64_t room = budget.max_pixels(1, out_slots);
  const int64_t blocks = even_size(output.blocks(), room);
  const Extent pixels = tile_pixels(output, room / blocks);

  Epilogue epilogue(builder, program, output.blocks());
  builder.begin_group(
      budget.slots({.pixels = pixels, .output_blocks = blocks, .out_slots = out_slots}));
  output.for_each_tile({0, output.blocks()}, blocks, pixels, [&](const Tile& tile) {
    epilogue.begin_task(tile);
    builder.load(local_of(first_input), MemoryType::acc_8bit, a.part_of(tile));
    builder.load(local_of(second_input), MemoryType::acc_8bit, b.part_of(tile));
    epilogue.end_task(output);
  });
}

}  // namespace

void tile_add(TaskBuilder& builder, const Add& add, const TensorLayout& a, const TensorLayout& b,
              const TensorLayout& output) {
  tile_lane_program(builder, add_stage(add), a, b, output);
}

void tile_multiply(TaskBuilder& builder, const Multiply& op, const TensorLayout& a,
                   const TensorLayout& b, const TensorLayout& output) {
  LaneProgram program(/*inputs=*/2);
  program.apply(AluOp::add, first_input, -op.a.zero_point);
  program.apply(AluOp::add, second_input, -op.b.zero_point);
  program.apply(AluOp::mul, first_input, second_input);
  program.release(second_input);
  const ScaledChannel product{multiplier_of(op), -largest_product, largest_product};
  program.store(emit_rescale(program, first_input, {&product, 1}, op.product.zero_point, op.clamp));
  tile_lane_program(builder, program, a, b, output);
}

}  // namespace vtakit::compiler
