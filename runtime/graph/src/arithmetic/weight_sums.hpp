#pragma once

#include <algorithm>

#include "vtakit/runtime/operators.hpp"
#include "windows/window_axis.hpp"

namespace vtakit {

/// Some weights less their zero point, summed by sign.
struct WeightSums {
  WeightSums(std::span<const int8_t> weights, int32_t zero_point) {
    // Runs so short can be summed in 16 bits, which is several times as fast.
    constexpr std::size_t run = 128;
    const auto zero = static_cast<int16_t>(zero_point);
    for (std::size_t first = 0; first < weights.size(); first += run) {
      int16_t above = 0;
      int16_t all = 0;
      for (const int8_t weight : weights.subspan(first, std::min(run, weights.size() - first))) {
        const auto centred = static_cast<int16_t>(weight - zero);
        above = static_cast<int16_t>(above + std::max<int16_t>(centred, 0));
        all = static_cast<int16_t>(all + centred);
      }
      positive += above;
      negative += all - above;
    }
  }

  int64_t total() const { return positive + negative; }

  int64_t positive = 0;
  int64_t negative = 0;
};

inline std::vector<WeightSums> filter_sums_of(const Convolution& layer) {
  std::vector<WeightSums> all;
  all.reserve(layer.filters());
  for (int64_t filter = 0; filter < layer.filters(); ++filter) {
    all.emplace_back(layer.weights_of(filter), layer.weight_zero_point(filter));
  }
  return all;
}

/// One filter's weights less their zero point, summed over any rectangle of some of its taps. It
/// holds the sum of all that lies above and to the left of each tap, so a rectangle takes four
/// look-ups.
class SummedAreaTable {
 public:
  /// Rectangles count in the order of `rows` and `columns`, which are taps of the kernel.
  SummedAreaTable(const Convolution& layer, int64_t filter, const StridedSlice::Range& rows,
                  const StridedSlice::Range& columns)
      : pitch_(columns.count + 1), above_left_((rows.count + 1) * pitch_) {
    const std::span<const int8_t> weights = layer.weights_of(filter);
    const int64_t width = layer.window().size.width;
    const int64_t depth = layer.channels_per_group();
    for (int64_t i = 0; i < rows.count; ++i) {
      int64_t row_sum = 0;
      for (int64_t j = 0; j < columns.count; ++j) {
        const int64_t tap = (rows.first + i * rows.step) * width + columns.first + j * columns.step;
        row_sum += WeightSums(weights.subspan(tap * depth, depth), layer.weight_zero_point(filter))
                       .total();
        above_left_[(i + 1) * pitch_ + j + 1] = at(i, j + 1) + row_sum;
      }
    }
  }

  int64_t over(Slice rows, Slice columns) const {
    return at(rows.end(), columns.end()) - at(rows.first, columns.end()) -
           at(rows.end(), columns.first) + at(rows.first, columns.first);
  }

 private:
  int64_t at(int64_t row, int64_t column) const { return above_left_[row * pitch_ + column]; }

  int64_t pitch_;
  std::vector<int64_t> above_left_;
};

}  // namespace vtakit
