#pragma once

#include <span>
#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::model {

/// Counts the cycles in which an instruction's steps enter the pipeline of vtax. That is one a
/// step, unless the step's entry is still on its way to a late write.
class ExtendedPipeline {
 public:
  explicit ExtendedPipeline(const Config& config) : free_from_(config.depth(MemoryType::acc)) {}

  /// Both must have steps, and be in range.
  int64_t step_cycles(const Alu& alu, std::span<const Uop> uop_buffer);
  int64_t step_cycles(const Reduce& reduce);

 private:
  void read(int64_t entry);
  /// From the read, for so many steps, the last of which sends the entry on its way.
  void update(int64_t entry, int64_t steps);
  /// Returns the cycles since the last call, and leaves nothing on its way.
  int64_t drain();

  /// A time of its own, which passes only with the steps of late instructions.
  int64_t cycle_ = 0;
  int64_t drained_at_ = 0;
  std::vector<int64_t> free_from_;
};

}  // namespace vtakit::model
