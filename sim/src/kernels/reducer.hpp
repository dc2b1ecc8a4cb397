#pragma once

#include <vector>

#include "kernels/kernels.hpp"
#include "vtakit/sim/buffers.hpp"

namespace vtakit::kernels {

/// What the kernels read in place of the buffers. Values are converted as they load.
struct PackedBuffers {
  AlignedVector<uint8_t> inp;
  AlignedVector<uint8_t> wgt;
  AlignedVector<int32_t> row_sums;  ///< [entry of WGT][output]; empty without REDUCE
  AlignedVector<uint8_t> scale;
};

/// Cuts a REDUCE into bands for the kernels.
///
/// A term depends on nothing that the instruction writes, so entries can be taken in any order
/// unless two are the same. A *zone* is a rectangle of pixels whose terms are made alike, and a
/// *band* is one or two vectors of its channels. MATRIX is one zone.
///
/// No window is shifted. Place k of it, a *tap*, always holds the input of the step k before the
/// one that gives an output. So it has one uop, and moves through INP with the columns. Only at a
/// row's ends do taps hold zeros, and those columns are zones of their own: with a 3x3 kernel and
/// a padding of 1, the first and the last column have six taps, and the rest nine.
class Reducer {
 public:
  Reducer(const Config& config, const Kernels& kernels, Buffers& buffers,
          const PackedBuffers& packed);

  void run(const Reduce& reduce);

 private:
  /// A tap that holds an input in the columns from `first` up to `end`.
  struct TapSpan {
    Tap tap;
    int64_t first = 0;
    int64_t end = 0;
  };
  /// Where a vector lies among a tile's channels.
  struct Channels {
    int64_t block = 0;
    int64_t part = 0;
  };

  void run_in_any_order(const Reduce& reduce);
  void run_matrix(const Reduce& reduce);
  void run_window(const Reduce& reduce);
  int64_t transpose_weights(const Reduce& reduce);
  void find_taps(const Reduce& reduce, int64_t count);
  template <class Run>
  void for_each_band(const Reduce& reduce, int64_t first_column, int64_t end_column, Run run);

  const Kernels& kernels_;
  Buffers& buffers_;
  const PackedBuffers& packed_;
  int64_t block_;
  int64_t lanes_;
  /// The vectors in a row of an entry.
  int64_t parts_;
  std::vector<TapSpan> spans_;
  std::vector<Tap> taps_;
  /// [tap][block][output]
  std::vector<int8_t> tap_weights_;
};

}  // namespace vtakit::kernels
