#include "tile/gemm_patches.hpp"

namespace vtakit::compiler {

std::vector<Patch> patches_of(const LoadedChunk& loaded) {
  const Tile& tile = loaded.tile;
  const auto& [down, across] = loaded.axes;
  std::vector<Patch> patches;
  for (const auto& [rows, tap_rows] : loaded.rows.by_tap) {
    for (const auto& [columns, tap_columns] : loaded.columns.by_tap) {
      const int64_t dst = tile.entry_of(rows.first, columns.first, tile.blocks.first);
      const int64_t src =
          loaded.entry_of(rows.first, tap_rows.first, columns.first, tap_columns.first);
      patches.push_back({
          .rows = rows,
          .columns = columns,
          .tap_rows = tap_rows,
          .tap_columns = tap_columns,
          .loops = {.iter_out = rows.count,
                    .iter_in = columns.count,
                    .dst = {tile.columns.count * tile.blocks.count, tile.blocks.count},
                    .src = loaded.entries_between(down.stride, across.stride)},
          .first = {static_cast<int32_t>(dst), static_cast<int32_t>(src)},
          .tap_step = loaded.entries_between(down.dilation, across.dilation),
      });
    }
  }
  return patches;
}

}  // namespace vtakit::compiler
