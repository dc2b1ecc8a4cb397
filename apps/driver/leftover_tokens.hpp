#pragma once

#include <optional>

#include "vtakit/isa/fault.hpp"
#include "vtakit/isa/program.hpp"

namespace vtakit::apps::driver {

/// Keeps the tokens that launches leave, as FSIM does: without a bound, until one pops them.
///
/// TVM ends a launch with a token whose pop is the first thing in its next. But a token that no one
/// expects would let every later pop from its queue go ahead a push too early. So a launch is lent
/// just the tokens that it reaches for, which are those that it pops, read in stream order, before
/// it has pushed them. With `push pop pop push`, that is one; with `push pop push`, none.
class LeftoverTokens {
 public:
  /// Sets the tokens that `program` starts with.
  void lend_to(Program& program) const;
  /// A warning, if those that were held back would give `program` a fault on another core.
  std::optional<Finding> warning_about_the_rest(const Program& program) const;
  void take_back(const TokenCounts& lent, const TokenCounts& left);
  void clear() { waiting_ = {}; }

 private:
  TokenCounts waiting_{};
};

}  // namespace vtakit::apps::driver
