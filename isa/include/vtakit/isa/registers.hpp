#pragma once

// The host's registers, as the RTL and the TLM component have them.

#include "vtakit/isa/memory_types.hpp"

namespace vtakit {

// NOLINTNEXTLINE(performance-enum-size): any address of the port may be given.
enum class Register : std::uint16_t {
  control = 0x00,
  cycles = 0x04,
  count = 0x08,
  stream = 0x0c,
  uop_base = 0x10,
  inp_base = 0x14,
  wgt_base = 0x18,
  acc_base = 0x1c,
  out_base = 0x20,
  steps = 0x24,
  /// 0, or 1 more than the FindingKind.
  fault = 0x28,
  fault_index = 0x2c,
  irq_enable = 0x30,
  irq_pending = 0x34,
};

/// The one that holds the base of a type's addresses.
constexpr Register base_register_of(MemoryType type) {
  switch (type) {
    case MemoryType::uop: return Register::uop_base;
    case MemoryType::wgt: return Register::wgt_base;
    case MemoryType::inp: return Register::inp_base;
    case MemoryType::acc:
    case MemoryType::acc_8bit:
    case MemoryType::scale:
    case MemoryType::table: return Register::acc_base;
    case MemoryType::out: return Register::out_base;
  }
  throw InternalError("an unassigned memory type has no base register");
}

// Of `Register::control`.
inline constexpr uint32_t start_bit = 1;
inline constexpr uint32_t done_bit = 2;
inline constexpr uint32_t fault_bit = 4;

}  // namespace vtakit
