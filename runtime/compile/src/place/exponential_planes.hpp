#pragma once

// A table gives a byte, so a softmax keeps its exponentials as *planes* of bytes. The first four
// are those of the exponential plus a half, and the fifth has the upper bits of byte 1 again. So
// the rounded exponential, which a row's sum takes, is made of whole planes too:
//
//   bits     31..24   23..16   15..12  11..8   7..0
//   planes   byte 3   byte 2   byte 1          byte 0     the exponential + 2^11
//            byte 3   byte 2   nibble                     the same >> 12

#include "arithmetic/exponentials.hpp"

namespace vtakit::compiler::exponential_planes {

struct Plane {
  /// Its row in the tensor.
  int64_t row;
  int first_bit;
  int bits = 8;
};

inline constexpr std::array<Plane, 4> bytes{{{0, 0}, {1, 8}, {2, 16}, {3, 24}}};
inline constexpr Plane nibble{4, Exponentials::sum_shift, 4};
inline constexpr std::array all{bytes[0], bytes[1], bytes[2], bytes[3], nibble};
inline constexpr std::array rounded{nibble, bytes[2], bytes[3]};

inline constexpr int32_t half = 1 << (Exponentials::sum_shift - 1);
/// A plane has this less its bits, since only weights that are negative reach 128.
inline constexpr int32_t zero_point = 127;

}  // namespace vtakit::compiler::exponential_planes
