#pragma once

// A program's memory is one image from address 0. A driver gives at most `max_allocation_bytes` at
// a time, and puts each allocation where it likes. So the image is cut into pieces of that size,
// and a transfer that crosses from one piece to the next becomes several. With `|` for the cut:
//
//   row 0  aaaa           one transfer for the rows before it,
//   row 1  aaaa
//   row 2  bb|cc          one for each side of the row that it divides,
//   row 3     dddd        and one for the rows after it.

#include <span>
#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::driver {

/// VTA_MAX_XFER. A board's driver aborts above it.
inline constexpr int64_t max_allocation_bytes = int64_t{1} << 25;

/// At least one transfer, which together do what the effective `transfer` does, given the address
/// of each piece.
std::vector<Transfer> relocate(const Transfer& transfer, const Config& config,
                               std::span<const uint32_t> pieces);

}  // namespace vtakit::driver
