#pragma once

#include <optional>
#include <string>

#include "vtakit/isa/validate.hpp"

namespace vtakit::checker {

/// A push or a pop that a stream may have lost.
///
/// The n-th pop takes the n-th push, so one lost flag shifts all later pairs of its queue: a lost
/// pop makes a race of each, and a lost push a deadlock far behind it. The queue's count gives it
/// away, and its place is where the pairs first go wrong.
struct LostFlag {
  int64_t index;
  TokenQueue queue;
  bool is_push;

  /// The stream with this flag, and its schedule.
  ValidStream restored_in(const ValidStream& stream) const;
  /// As in `add pop_prev to instruction 7`.
  std::string remedy() const;
};

/// A guess, for the caller to try. `fault` is the stream's first.
std::optional<LostFlag> guess_lost_flag(const ValidStream& stream, const Finding& fault);

}  // namespace vtakit::checker
