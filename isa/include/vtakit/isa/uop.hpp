#pragma once

#include <compare>
#include <cstdint>

namespace vtakit {

/// The buffer indices of one step, before the loops' offsets are added.
struct Uop {
  int32_t dst = 0;
  int32_t src = 0;
  int32_t wgt = 0;

  auto operator<=>(const Uop&) const = default;
};

/// How far an index moves with each iteration of the outer and of the inner loop.
struct Factors {
  int64_t outer = 0;
  int64_t inner = 0;

  bool operator==(const Factors&) const = default;
};

}  // namespace vtakit
