#pragma once

#include <optional>
#include <string>

#include "vtakit/sim/backend.hpp"

namespace vtakit::apps::driver {

/// Sums over launches, for the program that makes them.
class Counters {
 public:
  void add(const Program& program, const Statistics& statistics);
  void add_fault();

  /// By the names of vtakit/driver.h.
  std::optional<int64_t> value_of(std::string_view name) const;
  /// JSON with the keys of FSIM's profiler, and TSIM's `cycle_count`.
  std::string as_tvm_statistics() const;

 private:
  int64_t launches_ = 0;
  int64_t faults_ = 0;
  std::optional<int64_t> cycles_ = 0;
  Work work_;
  /// As FSIM counts them: ACC_8BIT by what it fills, not by what it reads.
  PerBuffer<int64_t> bytes_into_{};
};

}  // namespace vtakit::apps::driver
