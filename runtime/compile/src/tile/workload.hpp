#pragma once

#include "windows/window_axis.hpp"

namespace vtakit::compiler {

/// Which input channels each filter reads. A pool has a group for each channel.
struct Grouping {
  int64_t filters = 1;
  int64_t groups = 1;
  int64_t channels_per_group = 1;

  /// The first input channel that `filter` reads.
  int64_t first_channel(int64_t filter) const {
    return filter / (filters / groups) * channels_per_group;
  }
  /// The input channel blocks that some output channel blocks read.
  Slice input_blocks_of(Slice output_blocks, int64_t block) const {
    const int64_t last_filter = std::min(output_blocks.end() * block, filters) - 1;
    return Slice::between(first_channel(output_blocks.first * block) / block,
                          ceil_div(first_channel(last_filter) + channels_per_group, block));
  }
};

/// The shape of a sliding window's work, whatever it does with each tap.
struct Workload {
  /// Counted in groups of the config's batch.
  int64_t images = 1;
  WindowAxes axes;
  Grouping grouping;
  /// Whether each tap of each pair of blocks takes a WGT entry of its own.
  bool weighted = true;
  /// How many times each tap is gone over.
  int64_t passes = 1;
  /// Whether pixels with taps outside the image take a pass of their own.
  bool corrects_edges = false;
};

}  // namespace vtakit::compiler
