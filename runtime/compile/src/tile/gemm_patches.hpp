#pragma once

// A chunk as GEMMs, for VTA.
//
// Taps outside the image are skipped, so a chunk falls into *patches*: rectangles of pixels that
// have a rectangle of taps inside. Each patch is one GEMM, with its loops over the pixels and a uop
// for each tap and pair of blocks.
//
// In one dimension, 4 outputs of a kernel of 3 with a padding of 1 make three patches:
//
//   tap 0: outputs 1 to 3     tap 1: outputs 0 to 3     tap 2: outputs 0 to 2

#include "tile/sliding_window.hpp"

namespace vtakit::compiler {

/// A rectangle of a tile's pixels, and a rectangle of taps that all of them have inside the image.
struct Patch {
  Slice rows;
  Slice columns;
  Slice tap_rows;
  Slice tap_columns;
  /// Over the pixels.
  LoopNest loops;
  /// For the first pixel, tap and pair of blocks, counted from the tile's and the chunk's start.
  Uop first;
  /// From one tap to the next, in INP.
  Factors tap_step;

  Remark remark() const { return {"", rows, columns, tap_rows, tap_columns}; }
  Uop uop(int64_t tap_row, int64_t tap_column, BlockPair pair, int64_t weight) const {
    const int64_t tap = (tap_row - tap_rows.first) * tap_step.outer +
                        (tap_column - tap_columns.first) * tap_step.inner;
    return {first.dst + pair.output, first.src + static_cast<int32_t>(tap) + pair.input,
            static_cast<int32_t>(weight)};
  }
};

std::vector<Patch> patches_of(const LoadedChunk& loaded);

}  // namespace vtakit::compiler
