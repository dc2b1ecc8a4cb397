#include "output_stage/add_stage.hpp"
#include "tile/epilogue.hpp"
#include "tile/layers.hpp"

namespace vtakit::compiler {

void tile_add(TaskBuilder& builder, const Add& add, TensorLayout a, TensorLayout b,
              TensorLayout output) {
  flatten_together({&a, &b, &output});
  const LaneProgram program = add_stage(add);
  const AccumulatorBudget budget(program, builder.config());
  const int64_t out_slots = budget.max_pixels(1, 2) > 0 ? 2 : 1;
  const int64_t room = budget.max_pixels(1, out_slots);
  const int64_t blocks = even_size(output.blocks(), room);
  const int64_t columns = even_size(output.shape().width, room / blocks);
  const int64_t rows = even_size(output.shape().height, room / (blocks * columns));

  Epilogue epilogue(builder, program, output.blocks());
  builder.begin_group(
      budget.slots({.pixels = {rows, columns}, .output_blocks = blocks, .out_slots = out_slots}));
  output.for_each_tile({0, output.blocks()}, blocks, {rows, columns}, [&](const Tile& tile) {
    epilogue.begin_task(tile);
    builder.load(local_of(first_input), MemoryType::acc_8bit, a.part_of(tile));
    builder.load(local_of(second_input), MemoryType::acc_8bit, b.part_of(tile));
    epilogue.end_task(output);
  });
}

}  // namespace vtakit::compiler
