#pragma once

// Tiles for the layers that take each entry once or a few times, and so need no planner.

#include <cmath>

#include "reach.hpp"
#include "tile/task.hpp"

namespace vtakit::compiler {

/// Each tile costs the latency of its loads, and the last one's steps and store overlap nothing.
/// The sum of the two is least where they are equal.
inline int64_t best_tile_entries(const TensorLayout& tensor, const Config& config) {
  const auto& [batch, height, width, channels] = tensor.shape();
  const auto entries = static_cast<double>(tensor.images() * height * width * tensor.blocks());
  const auto for_each_tile = static_cast<double>(2 * config.timing().transfer_overhead());
  const auto for_each_entry = static_cast<double>(2 + ceil_div(config.lanes(), config.bus_bytes()));
  return std::max<int64_t>(std::llround(std::sqrt(entries * for_each_tile / for_each_entry)), 1);
}

/// As much of a row, and then as many rows, as `pixels` allows.
inline Extent tile_pixels(const TensorLayout& tensor, int64_t pixels) {
  const int64_t columns = even_size(tensor.shape().width, pixels);
  return {even_size(tensor.shape().height, pixels / columns), columns};
}

/// Cuts so many entries into `wanted` slots, or into as many as there are.
inline Slots slots_in(int64_t entries, int64_t wanted) {
  const int64_t count = std::min(wanted, entries);
  return {count, entries / count};
}

}  // namespace vtakit::compiler
