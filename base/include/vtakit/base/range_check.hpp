#pragma once

#include <string_view>

#include "vtakit/base/support.hpp"

namespace vtakit {

/// Throws InputError, as in "the stride is 0, but must be from 1 to 9".
inline void check_range(std::string_view name, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return;
  throw InputError(std::string(name) + " is " + std::to_string(value) + ", but must be from " +
                   std::to_string(least) + " to " + std::to_string(most));
}

}  // namespace vtakit
