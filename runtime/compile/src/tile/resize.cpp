#include "place/moves.hpp"
#include "tile/layers.hpp"

namespace vtakit::compiler {

void tile_resize(TaskBuilder& builder, const Resize& resize, const TensorLayout& input,
                 const TensorLayout& output) {
  const std::vector<ResizeRun> row_runs = resize_runs(resize.rows).value();
  const std::vector<ResizeRun> column_runs = resize_runs(resize.columns).value();
  for (const ResizeRun& rows : row_runs) {
    for (const ResizeRun& columns : column_runs) {
      tile_copy(builder, input.sampled(rows.from, columns.from),
                output.sampled(rows.to, columns.to));
    }
  }
}

}  // namespace vtakit::compiler
