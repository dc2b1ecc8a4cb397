#pragma once

#include <span>
#include <vector>

#include "vtakit/isa/program.hpp"

namespace vtakit::checker {

/// The uop buffer, as far as it can be known without running any arithmetic.
class KnownUops {
 public:
  explicit KnownUops(const Program& program);

  /// A uop that is not known counts as zero, which is in range if any value is.
  std::span<const Uop> uops() const { return uops_; }
  /// False for one that nothing has loaded, or that a STORE wrote.
  bool knows(int64_t entry) const { return known_[entry]; }
  bool any_computed() const { return any_computed_; }

  /// `operation` is in range.
  void follow(const Operation& operation);

 private:
  void mark(const Store& store);
  void fill(const Load& load);

  const Program& program_;
  std::vector<Uop> uops_;
  std::vector<bool> known_;
  /// For each uop's worth of memory.
  std::vector<bool> stored_;
  bool any_computed_ = false;
};

}  // namespace vtakit::checker
