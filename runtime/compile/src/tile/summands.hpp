#pragma once

// A weight less its zero point may not fit in int8. It is then the sum of two or three *summands*
// that do, and each summand takes a pass of the array. In a trained layer only a few outliers need
// more than the first, so the later passes go only over the blocks that hold any.
//
// With the zero point 120, the uint8 weights (130, 255, 3) are (10, 127, -117) + (0, 8, 0).
//
// A *run* is as many neighbouring output blocks as need equally many summands. One REDUCE can take
// them together.

#include <algorithm>
#include <vector>

#include "vtakit/runtime/convolution_layer.hpp"
#include "windows/window_axis.hpp"

namespace vtakit::compiler {

inline int8_t summand_of(int32_t weight, int64_t summand) {
  for (; summand > 0; --summand) weight -= std::clamp(weight, -128, 127);
  return static_cast<int8_t>(std::clamp(weight, -128, 127));
}

class Summands {
 public:
  Summands(const Convolution& layer, int64_t block);

  /// The most that any weight has.
  int64_t count() const { return count_; }
  /// How many passes they come to, for the average block.
  int64_t passes() const;
  /// Of those among `blocks` that need `summand`.
  std::vector<Slice> runs(Slice blocks, int64_t summand) const;
  /// Whether a pass of `summand` must go over this pair of blocks.
  bool is_needed(int64_t output_block, int64_t input_block, int64_t summand) const;

 private:
  struct Run {
    Slice blocks;
    int64_t count = 1;
    /// For each input block; or in a layer with groups, one for all.
    std::vector<int64_t> count_by_input;
  };

  std::vector<Run>::const_iterator run_of(int64_t output_block) const;

  std::vector<Run> runs_;
  int64_t count_ = 1;
};

}  // namespace vtakit::compiler
