#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit {

/// The one module that writes there.
Module writer_of(Space space);

/// A range of a buffer's entries, or of bytes of memory.
struct Access {
  Space space = Space::dram;
  int64_t begin = 0;
  int64_t end = 0;
  bool writes = false;

  bool conflicts_with(const Access& other) const {
    return space == other.space && (writes || other.writes) && begin < other.end &&
           other.begin < end;
  }
  bool operator==(const Access&) const = default;
};

/// How `footprint` names a space. OUT counts as ACC: their entries pair up, and some cores keep the
/// two as one.
constexpr Space footprint_space(Space space) { return space == Space::out ? Space::acc : space; }

/// A range for each operand, of which a REDUCE has the most. It is no vector, since every
/// instruction that is compiled or run needs one.
class Footprint {
 public:
  void push_back(const Access& access) { accesses_.at(size_++) = access; }

  const Access* begin() const { return accesses_.data(); }
  const Access* end() const { return begin() + size_; }

 private:
  std::array<Access, 6> accesses_;
  std::size_t size_ = 0;
};

/// The smallest range around each operand of a legal operation, given the contents of the uop
/// buffer. If its uops lie outside that buffer, the footprint is that range alone. A blank step of
/// a REDUCE has no operand but its uop.
Footprint footprint(const Operation& operation, const Config& config, std::span<const Uop> uops);

/// Just what an operation that is in range reads, and then what it writes. The time that this
/// takes follows the entries touched, not the steps.
std::vector<Access> exact_footprint(const Operation& operation, const Config& config,
                                    std::span<const Uop> uops);

/// Whether an operation that is in range writes that entry or byte.
bool writes_to(const Operation& operation, const Config& config, std::span<const Uop> uops,
               Space space, int64_t place);

/// The bytes of memory that an effective transfer moves.
struct MemoryRows {
  int64_t address = 0;
  int64_t count = 0;
  int64_t row_bytes = 0;
  int64_t stride = 0;

  int64_t bytes() const { return count * row_bytes; }
};

MemoryRows memory_rows(const Transfer& transfer, const Config& config);

struct OutLane {
  int64_t entry = 0;
  int64_t lane = 0;
};

/// Where the byte comes from that an operation stores at `address`, if it stores one there. Where
/// its rows overlap, the last one counts.
std::optional<OutLane> stored_from(const Operation& operation, const Config& config,
                                   int64_t address);

}  // namespace vtakit
