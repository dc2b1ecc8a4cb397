#pragma once

#include <map>
#include <span>

#include "vtakit/base/support.hpp"

namespace vtakit::assembly {

/// The bytes of memory or of a buffer, each of which the text may give once.
class Image {
 public:
  /// Gives the bytes from `address` their values; any beyond `values` are zeros. Returns false,
  /// and does nothing, if one of them has a value already.
  bool place(int64_t address, int64_t size, std::span<const uint8_t> values);

  /// The end of each range that was placed, by its start.
  const std::map<int64_t, int64_t>& ranges() const { return ranges_; }
  /// `size` is beyond all ranges.
  Bytes take(int64_t size) &&;

 private:
  Bytes bytes_;
  std::map<int64_t, int64_t> ranges_;
};

}  // namespace vtakit::assembly
