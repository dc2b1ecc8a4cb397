#pragma once

// How much of each buffer the instructions can reach. It is less than all only in large configs.

#include <algorithm>

#include "vtakit/isa/encoding.hpp"

namespace vtakit::compiler {

/// For GEMM and ALU, and in a uop.
inline int64_t addressable(MemoryType buffer, const Config& config) {
  return int64_t{1} << config.field_bits(buffer);
}

/// For one LOAD or STORE.
inline int64_t transferable(MemoryType buffer, const Config& config) {
  return std::min<int64_t>(config.depth(buffer), max_transfer_size);
}

inline Uop largest_uop(const Config& config) {
  const auto last = [&](MemoryType buffer) {
    return static_cast<int32_t>(addressable(buffer, config) - 1);
  };
  return {last(MemoryType::acc), last(MemoryType::inp), last(MemoryType::wgt)};
}

inline int64_t uop_capacity(const Config& config) {
  return std::min(config.usable_uops(), addressable(MemoryType::uop, config));
}

/// Lowerings that hold several tiles at once, or a block of pixels, do without such configs.
inline bool is_tiny(const Config& config) {
  const int64_t least = std::min(uop_capacity(config), addressable(MemoryType::wgt, config));
  const int64_t pixels =
      std::min(addressable(MemoryType::inp, config), addressable(MemoryType::acc, config));
  return config.block() < 4 || std::min(least, pixels) < 64 || pixels < 4 * config.block();
}

inline int64_t longest_reduce_list(const Config& config) {
  return std::min<int64_t>(uop_capacity(config), max_reduce_uops);
}

}  // namespace vtakit::compiler
