#pragma once

// Comes before verilated code. Verilator extends signs with masks, five operations that a compiler
// cannot see through, and does so for each of the array's multipliers in every cycle.

#include <cstdint>

#include <verilated.h>

namespace vtakit::rtl {

constexpr std::uint32_t sign_extended(int bits, std::uint32_t value) {
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(value << (32 - bits)) >> (32 - bits));
}

}  // namespace vtakit::rtl

#define VL_EXTENDS_II(result_bits, bits, value) vtakit::rtl::sign_extended(bits, value)
#define VL_MULS_III(bits, a, b) \
  (vtakit::rtl::sign_extended(bits, a) * vtakit::rtl::sign_extended(bits, b))
