#pragma once

#include <functional>
#include <span>
#include <vector>

#include "vtakit/isa/fault.hpp"
#include "vtakit/isa/program.hpp"

namespace vtakit {

/// Later ones are mostly echoes of these.
inline constexpr int64_t max_findings_of_a_kind = 20;

struct CheckOptions {
  /// Also warn of what other VTA cores would run differently.
  bool portable = false;
  /// Only for a program that loads uops which it stored: runs the schedule's next instruction,
  /// and returns the uop buffer. Without this, such a program is refused.
  std::function<std::span<const Uop>()> run_next;
};

struct Verdict {
  std::vector<Finding> faults;
  std::vector<Finding> warnings;
};

/// A program without faults ends, stays in range, and leaves the same memory under any timing and
/// whatever its undefined entries hold. Throws UnsupportedError for one that is over a limit.
Verdict check(const Program& program, const CheckOptions& options = {});

}  // namespace vtakit
