#pragma once

#include <algorithm>
#include <vector>

#include "vtakit/isa/footprint.hpp"

namespace vtakit::footprints {

/// The entries that an operand takes, built up loop by loop in a time that follows their number.
class EntrySet {
 public:
  /// `range` is around all of them.
  explicit EntrySet(const Access& range) : range_(range), taken_(range.end - range.begin) {}

  /// Tells whether it was new.
  bool take(int64_t entry) {
    if (taken_[entry - range_.begin]) return false;
    taken_[entry - range_.begin] = true;
    entries_.push_back(entry);
    return true;
  }

  /// Puts a loop of `count` turns around the entries so far.
  void repeat(int64_t count, int64_t stride) {
    // A walk can stop where another starts, since that one reaches further.
    for (const int64_t start : std::vector(entries_)) {
      int64_t turn = 1;
      while (turn < count && take(start + turn * stride)) ++turn;
    }
  }

  /// In ascending order, as reads.
  std::vector<Access> runs() && {
    if (entries_.size() == taken_.size()) return {{range_.space, range_.begin, range_.end}};
    std::ranges::sort(entries_);
    std::vector<Access> runs;
    for (const int64_t entry : entries_) {
      if (runs.empty() || runs.back().end != entry) runs.push_back({range_.space, entry, entry});
      ++runs.back().end;
    }
    return runs;
  }

 private:
  Access range_;
  std::vector<bool> taken_;
  std::vector<int64_t> entries_;
};

}  // namespace vtakit::footprints
