#include <algorithm>

#include "vtakit/runtime/operators.hpp"

namespace vtakit {

Lookup Lookup::of_stored(const std::function<int64_t(int32_t)>& function, ElementType input,
                         ElementType result) {
  Lookup lookup{.result = result};
  for (int32_t value = lowest_of(input); value <= lowest_of(input) + 255; ++value) {
    lookup.table[static_cast<uint8_t>(value)] = static_cast<uint8_t>(
        std::clamp<int64_t>(function(value), lowest_of(result), lowest_of(result) + 255));
  }
  return lookup;
}

Lookup Lookup::of_real(const std::function<float(float)>& function, Quantization from,
                       Quantization to) {
  return of_stored([&](int32_t value) { return to.quantize(function(from.dequantize(value))); });
}

Lookup Lookup::followed_by(const Lookup& next) const {
  Lookup both{table, next.result};
  for (uint8_t& entry : both.table) entry = next.table[entry];
  return both;
}

}  // namespace vtakit
