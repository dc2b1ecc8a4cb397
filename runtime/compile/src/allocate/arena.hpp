#pragma once

#include <span>
#include <vector>

#include "vtakit/base/support.hpp"

namespace vtakit::compiler {

/// Memory that is needed from one time to another, both included.
struct LiveRange {
  int64_t size = 0;
  int64_t first = 0;
  int64_t last = 0;
};

/// Places for live ranges, such that two share memory only if their times do not overlap.
struct Arena {
  explicit Arena(std::span<const LiveRange> ranges);

  std::vector<int64_t> offsets;
  int64_t size = 0;
};

}  // namespace vtakit::compiler
