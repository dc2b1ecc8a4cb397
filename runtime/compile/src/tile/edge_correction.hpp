#pragma once

#include "arithmetic/weight_sums.hpp"
#include "tile/epilogue.hpp"
#include "windows/phase.hpp"

namespace vtakit::compiler {

/// Free until the output stage begins.
inline constexpr Register edge_terms{1};

/// Gives pixels at the image's edges back what the zero point's correction took for skipped taps.
///
/// A layer wants the sum of (x - z) * w over the taps inside the image, where z is the input's zero
/// point. The GEMM array sums x * w over those taps, and the output stage subtracts z times the sum
/// of *all* weights, a constant. That is too much by z times the weights of the taps outside. A
/// *zone* is a rectangle of pixels with the same taps outside, so one *term* serves all of it.
///
/// With the weights (1, 2, 3), a padding of 1 and z = 10, the output stage subtracts 60. The first
/// pixel has tap 0 outside and gets 10 back, the last gets 30, and those between get nothing. A
/// 3x3 kernel has nine zones, of which the middle one needs no term.
class EdgeCorrection {
 public:
  static bool is_needed(const Convolution& layer);

  EdgeCorrection(TaskBuilder& builder, const Convolution& layer,
                 std::span<const WeightSums> filter_sums, const Phase& rows, const Phase& columns);

  void apply(const Tile& tile) const;

 private:
  ArrayId add_array(const Convolution& layer, std::span<const WeightSums> filter_sums,
                    const Phase& rows, const Phase& columns) const;

  TaskBuilder& builder_;
  int64_t kernel_taps_;
  int64_t blocks_;
  std::vector<Zone> row_zones_;
  std::vector<Zone> column_zones_;
  /// [row zone][column zone][channel block]
  ArrayId array_;
};

}  // namespace vtakit::compiler
