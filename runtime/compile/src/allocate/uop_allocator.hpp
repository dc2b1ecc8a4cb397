#pragma once

// Gives each list of uops its range in the uop buffer.
//
// Lists are laid one after another, and one that is there already is used again. So a single LOAD,
// placed before the first of them, brings all that a layer needs, or on vtax a whole launch. Only
// when the buffer is full does another *batch* start it afresh.

#include <optional>
#include <span>
#include <vector>

#include "reach.hpp"
#include "uop_lists.hpp"

namespace vtakit::compiler {

class UopAllocator {
 public:
  explicit UopAllocator(const Config& config)
      : capacity_(uop_capacity(config)), stale_steps_(config.core().quirks.stale_steps) {}

  /// How many of `uops` one instruction can take: no more than fit, and on some cores none that
  /// returns to an accumulator too soon.
  int64_t longest_list(std::span<const Uop> uops) const;
  /// Returns the index of the list's first uop, or nothing if the batch has no room for it.
  std::optional<int64_t> place(std::span<const Uop> list);

  const std::vector<Uop>& batch() const { return batch_; }
  void start_afresh();

 private:
  int64_t capacity_;
  int64_t stale_steps_;
  std::vector<Uop> batch_;
  PerUopList<int64_t> lists_;
};

}  // namespace vtakit::compiler
