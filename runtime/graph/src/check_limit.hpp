#pragma once

#include "vtakit/base/range_check.hpp"

namespace vtakit {

/// As `check_range`, where `limit` is vtakit's own: to be over it is an UnsupportedError.
inline void check_limit(std::string_view name, int64_t value, int64_t least, int64_t limit) {
  try {
    check_range(name, value, least, limit);
  } catch (const InputError& error) {
    if (value < least) throw;
    throw UnsupportedError(error.what());
  }
}

}  // namespace vtakit
