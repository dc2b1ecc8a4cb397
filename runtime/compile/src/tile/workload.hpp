#pragma once

#include <numeric>

#include "windows/window_axis.hpp"

namespace vtakit::compiler {

/// Which input channels each filter reads. A pool has a group for each channel.
struct Grouping {
  int64_t filters = 1;
  int64_t groups = 1;
  int64_t channels_per_group = 1;

  bool is_channelwise() const { return filters == groups && channels_per_group == 1; }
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
  auto operator<=>(const Grouping&) const = default;
};

/// What a layer's steps are made of.
enum class Primitive : uint8_t {
  /// VTA's GEMM: a step for each tap.
  gemm,
  /// A REDUCE that takes all of an output's taps anew: also a step for each.
  gather,
  /// A REDUCE whose window keeps the taps that neighbours in a row share: a step for each new one.
  slide,
};

/// How the windows of a row overlap. With a stride of 1 and a dilation of 2, every second output
/// shares all its taps but one with the one before: there are 2 *interleaved* runs, in which each
/// output brings 1 *new* tap.
struct Overlap {
  explicit Overlap(const WindowAxis& axis)
      : interleaved(axis.dilation / std::gcd(axis.stride, axis.dilation)),
        new_taps(axis.stride / std::gcd(axis.stride, axis.dilation)) {}

  int64_t interleaved;
  int64_t new_taps;
};

/// The shape of a sliding window's work, whatever it does with each tap.
struct Workload {
  /// Counted in groups of those that share an element.
  int64_t images = 1;
  WindowAxes axes;
  Grouping grouping;
  /// Whether each tap of each pair of blocks takes a WGT entry of its own.
  bool weighted = true;
  /// How many times each tap is gone over.
  int64_t passes = 1;
  /// Whether pixels with taps outside the image take a pass of their own.
  bool corrects_edges = false;
  Primitive primitive = Primitive::gemm;

  auto operator<=>(const Workload&) const = default;
};

}  // namespace vtakit::compiler
