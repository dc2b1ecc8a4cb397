#pragma once

#include <optional>
#include <random>

#include "vtakit/base/support.hpp"

namespace vtakit::rtl {

/// Decides when one channel holds back. Without a seed it never does; with one, it goes through
/// spells from free flow to near standstill.
class Stalls {
 public:
  Stalls(std::optional<uint32_t> seed, uint32_t channel)
      : enabled_(seed.has_value()), engine_(uint64_t{seed.value_or(0)} << 8 | channel) {}

  bool enabled() const { return enabled_; }

  bool next() {
    if (!enabled_) return false;
    constexpr std::array<uint64_t, 4> sixteenths{0, 4, 8, 14};
    if (pick(128) == 0) level_ = sixteenths[pick(sixteenths.size())];
    return pick(16) < level_;
  }

  /// For the payload of a channel whose VALID is low.
  template <class T>
  T noise() {
    return static_cast<T>(enabled_ ? engine_() : 0);
  }

  uint64_t pick(uint64_t count) { return engine_() % count; }

 private:
  bool enabled_;
  std::mt19937_64 engine_;
  uint64_t level_ = 8;
};

}  // namespace vtakit::rtl
