#pragma once

// The one tiled lowering, of which every convolution and pool is a case.
//
// The output is cut into *tiles*, and each is a task. A tile's sums stay in ACC while the window's
// work goes by in *chunks*: some input channel blocks and some taps, whose inputs fit a slot of
// INP. A *reduction* says what is done with each chunk, and the cores differ only there: VTA takes
// it as GEMMs (gemm_patches.hpp), and vtax as REDUCEs (reduce_writer.hpp).

#include "tile/epilogue.hpp"
#include "tile/planner.hpp"

namespace vtakit::compiler {

/// The part of a tile's work whose inputs are in INP at one time.
struct Chunk {
  Slice output_blocks;
  Slice input_blocks;
  Slice tap_rows;
  Slice tap_columns;

  auto operator<=>(const Chunk&) const = default;
};

/// An output block, and an input block that it reads; each counted from the chunk's first.
struct BlockPair {
  int32_t input;
  int32_t output;

  auto operator<=>(const BlockPair&) const = default;
};

/// Output blocks are innermost, so that neighbouring steps use different accumulators.
std::vector<BlockPair> block_pairs(const Chunk& chunk, const Grouping& grouping, int64_t block);

/// Along one axis: what a tile reads through some of the taps.
struct ReceptiveField {
  Slice taps;
  /// See `WindowAxis::zones_by_tap`.
  std::vector<Zone> by_tap;
  Range inputs;

  /// Where an input lies among `inputs`.
  int64_t place_of(int64_t input) const { return (input - inputs.first) / inputs.step; }
};

/// A chunk whose inputs are in INP, as [row][column][channel block].
struct LoadedChunk {
  const WindowAxes& axes;
  const Tile& tile;
  const Chunk& chunk;
  const ReceptiveField& rows;
  const ReceptiveField& columns;
  Local inputs;

  /// The entry that an output reads through a tap, in the chunk's first block.
  int64_t entry_of(int64_t row, int64_t tap_row, int64_t column, int64_t tap_column) const {
    return rows.place_of(axes.rows.input_of(row, tap_row)) * row_entries() +
           columns.place_of(axes.columns.input_of(column, tap_column)) * chunk.input_blocks.count;
  }
  /// How far apart two inputs lie that are so many rows, and so many columns, apart in the image.
  Factors entries_between(int64_t down, int64_t across) const {
    return {down / rows.inputs.step * row_entries(),
            across / columns.inputs.step * chunk.input_blocks.count};
  }
  int64_t row_entries() const { return columns.inputs.count * chunk.input_blocks.count; }
};

/// What a layer does with the pixels under its window. It reduces them into `sums`.
class Reduction {
 public:
  Reduction() = default;
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  virtual ~Reduction() = default;

  /// Comes before the chunk's inputs load, which may have to wait for an earlier layer.
  virtual void prefetch(const Chunk& /*chunk*/) {}
  virtual void accumulate(const LoadedChunk& loaded) = 0;
  /// Comes after a tile's last chunk.
  virtual void conclude(const Tile& /*tile*/) {}
};

class SlidingWindow {
 public:
  /// Plans for `runs` runs, none of which has more outputs or taps than `work`.
  SlidingWindow(TaskBuilder& builder, const Workload& work, const LaneProgram& output_stage,
                int64_t runs = 1, const ForcedTiling& forced = {});

  const PlannedTiling& plan() const { return plan_; }

  void run(const WindowAxes& axes, const TensorLayout& input, const TensorLayout& output,
           Reduction& reduction);

 private:
  TaskBuilder& builder_;
  Grouping grouping_;
  Primitive primitive_;
  PlannedTiling plan_;
  const Tiling& tiling_ = plan_.tiling;
  Epilogue epilogue_;
};

}  // namespace vtakit::compiler
