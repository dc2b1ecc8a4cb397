#pragma once

// A chunk as REDUCEs, for vtax.
//
// A REDUCE takes all the terms of one sum before the next sum, so that it can begin the sum from
// zero and end it in the output stage. The tile is therefore shared out by pixels: into *zones*,
// whose outputs all have the same taps inside the image. In one dimension, 4 outputs of a kernel of
// 3 with a padding of 1 make three:
//
//   output 0: taps 1 to 2     outputs 1 to 2: taps 0 to 2     output 3: taps 0 to 1
//
// To *gather* is to give each zone a REDUCE with a uop for each of its taps. To *slide* is to run
// the window along whole rows, with uops for only the taps that an output adds to its neighbour's.
// Then only rows have zones, and the padding is zeros in the window.

#include "tile/sliding_window.hpp"

namespace vtakit::compiler {

/// Whether the window can slide along these columns, for a layer that treats each channel by
/// itself.
bool can_slide(const WindowAxis& columns, const Config& config);

/// A kernel's rows, in as many groups as the window needs to take them.
std::vector<Slice> window_passes(Slice tap_rows, int64_t kernel_width, int64_t block);

/// Where a tap lies in the window when its sum is taken. Columns enter from the left, and each from
/// the top.
inline int64_t window_position(Slice tap_rows, int64_t kernel_width, int64_t row, int64_t column) {
  return (kernel_width - 1 - column) * tap_rows.count + tap_rows.end() - 1 - row;
}

class ReduceWriter {
 public:
  /// `zero_point` is taken from each input.
  ReduceWriter(TaskBuilder& builder, const WindowAxes& axes, const Grouping& grouping,
               int32_t zero_point);

  /// For some of the chunk's output `blocks`, which read the same input blocks unless the layer has
  /// groups. `weights` is [tap row][tap column][pair].
  void gather_products(const LoadedChunk& loaded, Slice blocks, std::span<const BlockPair> pairs,
                       Local weights);
  /// `identity` is one entry.
  void gather_sums(const LoadedChunk& loaded, Local identity);
  void gather_maxima(const LoadedChunk& loaded);

  struct WindowWeights {
    Local local;
    int64_t first = 0;
    /// Those of the chunk to go over, each with an entry. By default one entry serves all.
    std::optional<Slice> blocks;
  };
  /// Takes one of the `window_passes`. Without weights it takes the maximum.
  void slide(const LoadedChunk& loaded, Slice tap_rows,
             const std::optional<WindowWeights>& weights);

  /// Comes after a tile's last chunk, and makes each sum begin from zero.
  void conclude(const Tile& tile);

 private:
  struct Tap {
    /// Among the chunk's.
    int64_t number;
    /// From the zone's first tap.
    int32_t entry;
  };
  using ZoneVisitor = std::function<void(ExtendedStep, std::span<const Tap>)>;

  /// The step that it hands over has its loops over the zone's pixels, and one block.
  void for_each_zone(const LoadedChunk& loaded, const ZoneVisitor& visit) const;
  /// With each of these input blocks going to the output block of the same number.
  static void go_over_channels(ExtendedStep& step, const LoadedChunk& loaded, Slice blocks);
  void slide_run(ExtendedStep step, const LoadedChunk& loaded, const Zone& rows, Slice tap_rows,
                 const Range& columns) const;

  TaskBuilder& builder_;
  Grouping grouping_;
  int32_t zero_point_;
  std::vector<Zone> row_zones_;
  std::vector<Zone> column_zones_;
};

}  // namespace vtakit::compiler
