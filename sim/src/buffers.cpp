#include "vtakit/sim/buffers.hpp"

#include <algorithm>

#include "copy_row.hpp"
#include "vtakit/isa/encoding.hpp"

namespace vtakit {

std::span<const uint8_t> Buffers::bytes(MemoryType type, int64_t begin, int64_t end) const {
  const auto part = [&](const auto& buffer, int64_t entry_size) {
    return bytes_of(std::span(buffer).subspan(begin * entry_size, (end - begin) * entry_size));
  };
  switch (space_of(type)) {
    case Space::uop: return part(uop, 1);
    case Space::wgt: return part(wgt, tile_size);
    case Space::inp: return part(inp, lanes);
    case Space::acc: return part(acc, lanes);
    case Space::out: return part(out, lanes);
    case Space::scale: return part(scale, scale_size);
    case Space::table: return part(table, table_bytes);
    case Space::dram: break;
  }
  throw InternalError("a memory type goes to no buffer");
}

void Buffers::set(MemoryType type, int64_t entry, const uint8_t* element, const Config& config) {
  const auto copy = [&](auto& buffer, int64_t entry_size) {
    execution::copy_row(reinterpret_cast<uint8_t*>(&buffer[entry * entry_size]), element,
                        entry_size * sizeof buffer[0]);
  };
  switch (type) {
    case MemoryType::uop: uop[entry] = uop_at(element, config); break;
    case MemoryType::wgt: return copy(wgt, tile_size);
    case MemoryType::inp: return copy(inp, lanes);
    case MemoryType::acc: return copy(acc, lanes);
    case MemoryType::out: return copy(out, lanes);
    case MemoryType::acc_8bit:
      std::copy_n(reinterpret_cast<const int8_t*>(element), lanes, &acc[entry * lanes]);
      break;
    case MemoryType::scale:
      for (int64_t byte = 0; byte < scale_size; byte += channel_scale_bytes) {
        ChannelScale::at(element + byte).write(&scale[entry * scale_size + byte]);
      }
      break;
    case MemoryType::table: return copy(table, table_bytes);
  }
}

}  // namespace vtakit
