#pragma once

#include <span>
#include <vector>

#include "vtakit/base/aligned_vector.hpp"
#include "vtakit/isa/instruction.hpp"
#include "vtakit/isa/output_stage.hpp"

namespace vtakit {

/// The on-chip memories, entry after entry. They start as zeros.
struct Buffers {
  explicit Buffers(const Config& config)
      : lanes(config.lanes()),
        tile_size(config.block() * config.block()),
        scale_size(config.element_bytes(MemoryType::scale)),
        uop(config.depth(MemoryType::uop)),
        inp(config.depth(MemoryType::inp) * lanes),
        wgt(config.depth(MemoryType::wgt) * tile_size),
        acc(config.depth(MemoryType::acc) * lanes),
        out(acc.size()),
        scale(config.depth(MemoryType::scale) * scale_size),
        table(config.depth(MemoryType::table) * table_bytes) {}

  bool operator==(const Buffers&) const = default;

  /// The entries from `begin` up to `end`, as they are held here: uops are decoded.
  std::span<const uint8_t> bytes(MemoryType type, int64_t begin, int64_t end) const;
  /// Fills one entry from an element as it lies in memory.
  void set(MemoryType type, int64_t entry, const uint8_t* element, const Config& config);

  ChannelScale channel_scale(int64_t entry, int64_t channel) const {
    return ChannelScale::at(&scale[entry * scale_size + channel * channel_scale_bytes]);
  }
  int8_t look_up(int64_t entry, int8_t byte) const {
    return table[entry * table_bytes + static_cast<uint8_t>(byte)];
  }

  int64_t lanes;
  int64_t tile_size;
  int64_t scale_size;
  std::vector<Uop> uop;
  AlignedVector<int8_t> inp;   ///< [entry][batch][input]
  AlignedVector<int8_t> wgt;   ///< [entry][output][input]
  AlignedVector<int32_t> acc;  ///< [entry][batch][output]
  AlignedVector<int8_t> out;   ///< [entry][batch][output]
  /// [entry][output][byte], as in memory, but with the bits that are not kept cleared.
  AlignedVector<uint8_t> scale;
  AlignedVector<int8_t> table;  ///< [entry][byte, as unsigned]
};

}  // namespace vtakit
