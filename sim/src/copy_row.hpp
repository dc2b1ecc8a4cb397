#pragma once

#include <cstdint>
#include <cstring>

namespace vtakit::execution {

/// Copies one row of a transfer. Many are so short that calling memcpy would cost the most.
inline void copy_row(uint8_t* to, const uint8_t* from, int64_t bytes) {
  constexpr int64_t piece = 16;
  if (bytes < piece || bytes > 4 * piece) {
    // Not memcpy, which GCC expands to a slow `rep movs` where it knows a bound.
    std::memmove(to, from, bytes);
  } else if (bytes <= 2 * piece) {
    std::memcpy(to, from, piece);
    std::memcpy(to + bytes - piece, from + bytes - piece, piece);
  } else {
    std::memcpy(to, from, 2 * piece);
    std::memcpy(to + bytes - 2 * piece, from + bytes - 2 * piece, 2 * piece);
  }
}

}  // namespace vtakit::execution
