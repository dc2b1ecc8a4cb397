#pragma once

// The table of ALU operations. The executors and their SIMD kernels, the assembler, the
// disassembler, the checker, the debugger and the program generator all read it, and know no
// operation otherwise. docs/adding-an-instruction.md says how to add one.

#include <string_view>

#include "vtakit/isa/codes.hpp"
#include "vtakit/isa/machine.hpp"

namespace vtakit {

inline constexpr int alu_opcode_bits = 3;
/// The values are those of the `alu_opcode` field.
enum class AluOp : uint8_t { min = 0, max = 1, add = 2, shr = 3, mul = 4 };

struct AluOpDescription {
  std::string_view name;
  Feature needs = on_every_core;
  /// One lane's result. `a` is ACC[dst], and `b` is ACC[src] or the immediate.
  int32_t (*meaning)(int32_t a, int32_t b) = nullptr;
};

/// A lane as a number whose arithmetic wraps at 32 bits, and the way back.
constexpr uint32_t wrapping(int32_t lane) { return static_cast<uint32_t>(lane); }
constexpr int32_t as_lane(uint32_t bits) { return static_cast<int32_t>(bits); }

constexpr AluOpDescription description_of(AluOp op) {
  switch (op) {
    case AluOp::min:
      return {"MIN", on_every_core, [](int32_t a, int32_t b) { return a < b ? a : b; }};
    case AluOp::max:
      return {"MAX", on_every_core, [](int32_t a, int32_t b) { return a > b ? a : b; }};
    case AluOp::add:
      return {"ADD", on_every_core,
              [](int32_t a, int32_t b) { return as_lane(wrapping(a) + wrapping(b)); }};
    case AluOp::shr:
      return {"SHR", on_every_core,
              [](int32_t a, int32_t b) { return b >= 0 ? a >> b % 32 : a << -wrapping(b) % 32; }};
    case AluOp::mul:
      return {"MUL", &Features::mul,
              [](int32_t a, int32_t b) { return as_lane(wrapping(a) * wrapping(b)); }};
  }
  return {};
}

inline constexpr auto all_alu_ops = assigned_codes<AluOp, alu_opcode_bits>();

/// Empty for a code that is not assigned.
constexpr std::string_view name_of(AluOp op) { return description_of(op).name; }

}  // namespace vtakit
