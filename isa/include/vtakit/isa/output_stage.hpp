#pragma once

// The output stage of ISA=vtax, which makes a byte of a sum. docs/vtax.md has its meaning.

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace vtakit {

inline constexpr int64_t channel_scale_bytes = 16;
inline constexpr int max_scale_shift = 63;
inline constexpr int64_t scale_entries = 32;
inline constexpr int64_t table_bytes = 256;
inline constexpr int64_t table_entries = 2;

/// One output channel's part of a SCALE entry.
struct ChannelScale {
  int32_t bias = 0;
  int32_t multiplier = 0;
  /// At most `max_scale_shift`.
  uint8_t shift = 0;
  /// Rounds as TFLite does: at bit 31, and then again with ties away from zero.
  bool twice = false;
  int8_t zero_point = 0;
  int8_t min = 0;
  int8_t max = 0;

  int64_t scaled(int32_t sum) const {
    constexpr int64_t half_of_bit_31 = int64_t{1} << 30;
    int64_t product = int64_t{static_cast<int32_t>(int64_t{sum} + bias)} * multiplier;
    if (twice) product += product < 0 ? -half_of_bit_31 : half_of_bit_31;
    return shift == 0 ? product : ((product >> (shift - 1)) + 1) >> 1;
  }
  /// Where `min` is above `max`, the result is `max`.
  int8_t byte(int32_t sum) const {
    const int64_t raised = std::max<int64_t>(zero_point + scaled(sum), min);
    return static_cast<int8_t>(std::min<int64_t>(raised, max));
  }

  /// From and to `channel_scale_bytes` as they lie in memory.
  static ChannelScale at(const uint8_t* bytes) {
    ChannelScale channel{.shift = static_cast<uint8_t>(bytes[8] & max_scale_shift),
                         .twice = (bytes[8] & 0x80) != 0,
                         .zero_point = static_cast<int8_t>(bytes[9]),
                         .min = static_cast<int8_t>(bytes[10]),
                         .max = static_cast<int8_t>(bytes[11])};
    std::memcpy(&channel.bias, bytes, 4);
    std::memcpy(&channel.multiplier, bytes + 4, 4);
    return channel;
  }
  void write(uint8_t* bytes) const {
    std::memcpy(bytes, &bias, 4);
    std::memcpy(bytes + 4, &multiplier, 4);
    bytes[8] = static_cast<uint8_t>((shift & max_scale_shift) | (twice ? 0x80 : 0));
    bytes[9] = static_cast<uint8_t>(zero_point);
    bytes[10] = static_cast<uint8_t>(min);
    bytes[11] = static_cast<uint8_t>(max);
    std::memset(bytes + 12, 0, 4);
  }

  bool operator==(const ChannelScale&) const = default;
};

}  // namespace vtakit
