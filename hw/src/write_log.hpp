#pragma once

#include <optional>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit::rtl {

/// The entries of a buffer that the RTL has written since they were last compared, in the order of
/// their first writes, and the cycle of each one's last.
class WriteLog {
 public:
  explicit WriteLog(int64_t depth = 0) : cycles_(depth, never) {}

  void record(int64_t entry, int64_t cycle) {
    if (cycles_[entry] == never) entries_.push_back(entry);
    cycles_[entry] = cycle;
  }

  const std::vector<int64_t>& entries() const { return entries_; }
  std::optional<int64_t> cycle_of(int64_t entry) const {
    return cycles_[entry] == never ? std::nullopt : std::optional(cycles_[entry]);
  }

  void clear() {
    for (const int64_t entry : entries_) cycles_[entry] = never;
    entries_.clear();
  }

 private:
  static constexpr int64_t never = -1;

  std::vector<int64_t> cycles_;
  std::vector<int64_t> entries_;
};

}  // namespace vtakit::rtl
