#pragma once

#include <map>

#include "tile/sliding_window.hpp"
#include "windows/phase.hpp"

namespace vtakit::compiler {

/// A weight less its zero point may not fit in int8. It is then the sum of two or three *summands*
/// that do, and each summand takes a pass of the array.
int64_t count_summands(const Convolution& layer);

/// The weights of one phase of a convolution, as WGT takes them for each chunk.
class PackedWeights {
 public:
  PackedWeights(TaskBuilder& builder, const Convolution& layer, const Workload& work,
                const Phase& rows, const Phase& columns);

  struct OfChunk {
    std::vector<BlockPair> pairs;
    /// Each is [tap row][tap column][pair] of [filter][channel]; or for a window that slides,
    /// [pass][channel block] of [channel][position in the window].
    std::vector<ArrayPart> summands;
  };
  const OfChunk& operator[](const Chunk& chunk);

 private:
  ArrayPart pack_matrices(const Chunk& chunk, std::span<const BlockPair> pairs,
                          int64_t summand) const;
  ArrayPart pack_windows(const Chunk& chunk, int64_t summand) const;
  int64_t kernel_tap(int64_t row, int64_t column) const {
    return rows_.kernel_tap(row) * layer_.weights.shape[2] + columns_.kernel_tap(column);
  }
  void fill(uint8_t* entry, int64_t output_block, int64_t input_block, int64_t tap,
            int64_t summand) const;

  TaskBuilder& builder_;
  const Convolution& layer_;
  const Workload& work_;
  const Phase& rows_;
  const Phase& columns_;
  int64_t block_;
  ArrayId array_;
  std::map<Chunk, OfChunk> packed_;
};

}  // namespace vtakit::compiler
