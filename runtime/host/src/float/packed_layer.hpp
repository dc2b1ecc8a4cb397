#pragma once

#include "float/image.hpp"
#include "vtakit/runtime/float_convolution.hpp"
#include "windows/phase.hpp"

namespace vtakit::simd {

/// A layer, cut into jobs for the vector kernels, with its weights in the order that they read.
class PackedLayer {
 public:
  PackedLayer(const FloatConvolution& layer, const Kernels& kernels);

  const ConvolutionShape& shape() const { return shape_; }
  FloatKernel kernel() const { return kernel_; }
  bool reads_well(const Layout& input) const;
  bool can_write(const Layout& output) const;

  /// Computes a band of the output.
  void run(const Image<const float>& input, const Image<float>& output, const Band& band,
           bool accumulates) const;

 private:
  /// The filters of one group that share a tile.
  struct FilterSet {
    Slice filters;
    /// The input channels, in parts whose weights stay in the first cache.
    std::vector<Slice> chunks;
    /// In `packed_`. The bias comes first, and then the weights, phase by phase and chunk by chunk.
    int64_t first = 0;
  };

  /// A phase, and its outputs in runs that have the same taps inside the image.
  struct Axis {
    Phase phase;
    std::vector<Zone> zones;
  };

  std::vector<Slice> chunks_of(int64_t group) const;
  int64_t padded_filters(const FilterSet& set) const {
    return round_up(set.filters.count, kernels_.lanes);
  }
  void pack(const FloatConvolution& layer, const FilterSet& set);
  void pack(const FloatConvolution& layer, const FilterSet& set, const Phase& rows,
            const Phase& columns, Slice chunk);
  /// `job` has its filters, and the weights and first values of the chunk.
  void run_chunk(const Job& job, const Layout& input, const Layout& output, const Band& band,
                 const Axis& rows, const Axis& columns, Slice chunk) const;

  Kernels kernels_;
  ConvolutionShape shape_;
  Clip clip_;
  FloatKernel kernel_;
  std::vector<Axis> row_axes_;
  std::vector<Axis> column_axes_;
  std::vector<FilterSet> sets_;
  AlignedVector<float> packed_;
};

}  // namespace vtakit::simd
