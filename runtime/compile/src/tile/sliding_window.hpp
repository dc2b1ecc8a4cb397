#pragma once

// The one tiled lowering, of which every convolution and pool is a case.
//
// The output is cut into *tiles*, and each is a task. A tile's sums stay in ACC while the window's
// work goes by in *chunks*: some input channel blocks and some taps, whose inputs fit a slot of
// INP. Taps outside the image are skipped, so a chunk falls into *patches*: rectangles of pixels
// that have the same taps inside. Each patch is one GEMM, with its loops over the pixels and a uop
// for each tap and pair of blocks.
//
// In one dimension, 4 outputs of a kernel of 3 with a padding of 1 make three patches:
//
//   tap 0: outputs 1 to 3     tap 1: outputs 0 to 3     tap 2: outputs 0 to 2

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

/// A rectangle of a tile's pixels, and a rectangle of taps that all of them have inside the image.
struct Patch {
  Slice tap_rows;
  Slice tap_columns;
  /// Over the pixels.
  LoopNest loops;
  /// For the first pixel, tap and pair of blocks, counted from the tile's and the chunk's start.
  Uop first;
  /// From one tap to the next, in INP.
  Factors tap_step;

  Uop uop(int64_t tap_row, int64_t tap_column, BlockPair pair, int64_t weight) const {
    const int64_t tap = (tap_row - tap_rows.first) * tap_step.outer +
                        (tap_column - tap_columns.first) * tap_step.inner;
    return {first.dst + pair.output, first.src + static_cast<int32_t>(tap) + pair.input,
            static_cast<int32_t>(weight)};
  }
};

/// What a layer does with the pixels under its window. It reduces them into `sums`, which start at
/// 0.
class Reduction {
 public:
  Reduction() = default;
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  virtual ~Reduction() = default;

  /// Comes before the chunk's inputs load, which may have to wait for an earlier layer.
  virtual void prefetch(const Chunk& /*chunk*/) {}
  virtual void accumulate(const Chunk& chunk, Local inputs, std::span<const Patch> patches) = 0;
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
  PlannedTiling plan_;
  const Tiling& tiling_ = plan_.tiling;
  Epilogue epilogue_;
};

}  // namespace vtakit::compiler
