// A tensor as weights. An entry of WGT is as large as `block` elements of a tensor, so matrices
// that are *packed* as [block of rows][block of columns][row] can be loaded into WGT as they lie.
// With blocks of 2, and a letter for each element:
//
//   a b
//   c d     is packed as    a c  b d  e e  f f
//   e f
//
// An entry times the rows of the identity gives the entry's columns, so that transposes.

#include "tile/constant_weights.hpp"
#include "tile/layers.hpp"
#include "tile/tile_size.hpp"

namespace vtakit::compiler {
namespace {

/// Returns how many blocks of block x block values a tile can have.
int64_t begin_block_tiles(TaskBuilder& builder, const TensorLayout& packed) {
  const Config& config = builder.config();
  PerRole<Slots> slots{};
  for (const Role role : {Role::inputs, Role::weights, Role::register0}) {
    slots[role] = slots_in(addressable(buffer_of(role), config), 2);
  }
  builder.begin_group(slots);
  const int64_t entries =
      std::min({slots[Role::inputs].entries_each, slots[Role::register0].entries_each,
                best_tile_entries(packed, config)});
  return std::clamp<int64_t>(entries / config.block(), 1, slots[Role::weights].entries_each);
}

void clear_sums(TaskBuilder& builder, int64_t entries) {
  builder.clear({.iter_out = 1, .iter_in = entries, .dst = {0, 1}}, local_of(sums));
}

}  // namespace

ArrayPart packed_part(const TensorLayout& packed, int64_t matrix, Slice row_blocks,
                      Slice column_blocks) {
  const int64_t block = packed.shape().channels;
  return packed.part_of(
      {matrix, row_blocks, {column_blocks.first * block, column_blocks.count * block}, {0, 1}});
}

void tile_packing(TaskBuilder& builder, const TensorLayout& input, const TensorLayout& packed) {
  const int64_t block = builder.config().block();
  const int64_t last_lanes = input.shape().channels - (input.blocks() - 1) * block;
  // The second entry is for the last block, whose spare lanes must not reach a sum.
  const ArrayPart identities =
      add_weights(builder, "identity", 2, [&](int64_t entry, int64_t n, int64_t k) {
        return n == k && (entry == 0 || k < last_lanes);
      });
  const int64_t room = begin_block_tiles(builder, packed);
  const int64_t across = even_size(input.blocks(), room);
  const int64_t down = even_size(packed.shape().height, room / across);

  const auto add_task = [&](int64_t matrix, Slice row_blocks, Slice blocks) {
    const Slice rows =
        Slice{row_blocks.first * block, row_blocks.count * block}.within({0, input.shape().width});
    const Tile tile{0, {0, 1}, rows, blocks};
    builder.begin_task({matrix, tile.rows, rows, blocks});
    const Local weights = builder.load(Role::weights, identities);
    const Local inputs = builder.load(Role::inputs, input.matrix(matrix).part_of(tile));
    const int64_t group = block * blocks.count;
    clear_sums(builder, row_blocks.count * group);

    // Rows from `to` on, in `groups` runs of `count`, take those from `from` on, `step` apart.
    const auto copy = [&](int64_t to, int64_t from, int64_t groups, int64_t count, int64_t step) {
      if (groups * count == 0) return;
      std::vector<Uop> uops;
      uops.reserve(blocks.count);
      for (int64_t j = 0; j < blocks.count; ++j) {
        uops.push_back({static_cast<int32_t>(to / block * group + j * block + to % block),
                        static_cast<int32_t>(from * blocks.count + j),
                        blocks.first + j + 1 == input.blocks() ? 1 : 0});
      }
      const LoopNest loops{.iter_out = groups,
                           .iter_in = count,
                           .dst = {group, 1},
                           .src = {group, step * blocks.count}};
      builder.gemm({loops}, uops, local_of(sums), inputs, weights);
    };
    const int64_t rest = rows.count % block;
    copy(0, 0, rows.count / block, block, 1);
    copy(rows.count - rest, rows.count - rest, 1, rest, 1);
    // Some cores cannot store what was only cleared.
    copy(rows.count, rows.count - 1, 1, (block - rest) % block, 0);
    builder.store(local_of(sums), packed_part(packed, matrix, row_blocks, blocks));
  };
  for (int64_t matrix = 0; matrix < input.matrices(); ++matrix) {
    for (const Slice& row_blocks : cut({0, packed.shape().height}, down)) {
      for (const Slice& blocks : cut({0, input.blocks()}, across)) {
        add_task(matrix, row_blocks, blocks);
      }
    }
  }
}

void tile_transposition(TaskBuilder& builder, const TensorLayout& packed,
                        const TensorLayout& output) {
  const int64_t block = builder.config().block();
  const int64_t lanes = std::min(block, output.shape().width);
  std::vector<int8_t> units(lanes * block);
  for (int64_t lane = 0; lane < lanes; ++lane) units[lane * block + lane] = 1;
  const ArrayPart identity{builder.add_constants("identity", MemoryType::inp, bytes_of(units)),
                           {.run_length = lanes}};
  const int64_t room = begin_block_tiles(builder, packed);
  const int64_t column_blocks = ceil_div(output.shape().width, block);
  const int64_t down = even_size(output.blocks(), room);
  const int64_t across = even_size(column_blocks, room / down);

  const auto add_task = [&](int64_t matrix, Slice blocks, Slice groups) {
    const Slice columns =
        Slice{groups.first * block, groups.count * block}.within({0, output.shape().width});
    const Tile tile{0, {0, 1}, columns, blocks};
    builder.begin_task({matrix, tile.rows, columns, blocks});
    const Local inputs = builder.load(Role::inputs, identity);
    const Local weights = builder.load(Role::weights, packed_part(packed, matrix, blocks, groups));
    clear_sums(builder, groups.count * lanes * blocks.count);
    std::vector<Uop> uops;
    uops.reserve(lanes);
    for (int32_t lane = 0; lane < lanes; ++lane) {
      uops.push_back({static_cast<int32_t>(lane * blocks.count), lane});
    }
    const LoopNest loops{
        .iter_out = blocks.count, .iter_in = groups.count, .dst = {1, block * blocks.count}};
    builder.gemm({loops, {groups.count, 1}}, uops, local_of(sums), inputs, weights);
    builder.store(local_of(sums), output.matrix(matrix).part_of(tile));
  };
  for (int64_t matrix = 0; matrix < output.matrices(); ++matrix) {
    for (const Slice& blocks : cut({0, output.blocks()}, down)) {
      for (const Slice& groups : cut({0, column_blocks}, across)) add_task(matrix, blocks, groups);
    }
  }
}

}  // namespace vtakit::compiler
