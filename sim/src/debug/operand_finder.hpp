#pragma once

#include <map>
#include <utility>

#include "vtakit/sim/debug/derivation.hpp"

namespace vtakit::debug {

/// The address of the element that a LOAD brings to `entry`; none for a pad.
std::optional<int64_t> source_address(const Load& load, int64_t entry, const Config& config);

/// Reads the buffers that the load module fills, and tells where their values came from.
class OperandFinder {
 public:
  /// `replay` may only go forward from now on.
  explicit OperandFinder(const Replay& replay) : replay_(replay) {}

  const Replay& replay() const { return replay_; }
  /// Takes the entry as rows of `size` bytes.
  Derivation::Operand find(MemoryType type, int64_t entry, int64_t row, int64_t size);

 private:
  Load load_at(int64_t index) const;
  void note_new_loads();

  const Replay& replay_;
  /// For each entry, the last LOAD of it in that much of the schedule.
  std::map<std::pair<MemoryType, int64_t>, int64_t> loaders_;
  int64_t noted_ = 0;
};

}  // namespace vtakit::debug
