#pragma once

#include <map>

#include "tile/sliding_window.hpp"
#include "tile/summands.hpp"
#include "windows/phase.hpp"

namespace vtakit::compiler {

/// The weights of one phase of a convolution, as WGT takes them for each chunk.
class PackedWeights {
 public:
  PackedWeights(TaskBuilder& builder, const Convolution& layer, const Summands& summands,
                const Workload& work, const Phase& rows, const Phase& columns);

  /// One summand of a chunk's weights, for the blocks that need it.
  struct Pass {
    /// Of output blocks.
    std::vector<Slice> runs;
    std::vector<BlockPair> pairs;
    /// [tap row][tap column][pair] of [filter][channel]; or for a window that slides, [rows of the
    /// window][pair] of [channel][position in the window].
    ArrayPart weights;
  };
  const std::vector<Pass>& operator[](const Chunk& chunk);

 private:
  ArrayPart pack_matrices(const Chunk& chunk, std::span<const BlockPair> pairs,
                          int64_t summand) const;
  ArrayPart pack_windows(const Chunk& chunk, std::span<const BlockPair> pairs,
                         int64_t summand) const;
  int64_t kernel_tap(int64_t row, int64_t column) const {
    return rows_.kernel_tap(row) * layer_.weights.shape[2] + columns_.kernel_tap(column);
  }
  void fill(uint8_t* entry, int64_t output_block, int64_t input_block, int64_t tap,
            int64_t summand) const;

  TaskBuilder& builder_;
  const Convolution& layer_;
  const Summands& summands_;
  const Workload& work_;
  const Phase& rows_;
  const Phase& columns_;
  int64_t block_;
  ArrayId array_;
  std::map<Chunk, std::vector<Pass>> packed_;
};

}  // namespace vtakit::compiler
