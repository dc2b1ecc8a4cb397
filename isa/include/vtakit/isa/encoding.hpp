#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "vtakit/isa/config.hpp"
#include "vtakit/isa/instruction.hpp"

namespace vtakit {

/// One *slot* of a stream, as it lies in memory. REDUCE takes two, and any other instruction one.
using InstructionWord = std::array<uint64_t, 2>;
inline constexpr int64_t instruction_bytes = sizeof(InstructionWord);
inline constexpr int64_t uop_bytes = sizeof(uint32_t);

inline constexpr int transfer_size_bits = 16;
inline constexpr int iteration_bits = 14;
inline constexpr int64_t max_transfer_size = (1 << transfer_size_bits) - 1;
inline constexpr int64_t max_iterations = (1 << iteration_bits) - 1;

/// Unused bits are zero. These throw InputError for a value that its field cannot hold.
void append_encoded(std::vector<InstructionWord>& slots, const Instruction& instruction,
                    const Config& config);
std::vector<InstructionWord> encode_stream(std::span<const Instruction> stream,
                                           const Config& config);
/// Sets more flags in the first slot of an instruction.
void add_flags(InstructionWord& first, TokenFlags flags, const Config& config);
/// Only for an instruction of one slot.
InstructionWord encode(const Instruction& instruction, const Config& config);
uint32_t encode(Uop uop, const Config& config);

/// How many slots the instruction has that begins with this one.
int64_t slots_from(const InstructionWord& first, const Config& config);
/// The first instruction in `slots`, which end with the stream or not before the instruction does.
/// Any bits decode; `check_legal` tells whether they mean anything.
Instruction decode_first(std::span<const InstructionWord> slots, const Config& config);
/// As a stream of this slot alone, and so never a REDUCE.
Instruction decode(const InstructionWord& word, const Config& config);
Uop decode_uop(uint32_t word, const Config& config);
Uop uop_at(const uint8_t* bytes, const Config& config);
/// Fills `uops` from as many words of memory.
void decode_uops(const uint8_t* bytes, std::span<Uop> uops, const Config& config);

/// Where a field lies. Its name is that of assembly text.
struct FieldPlace {
  std::string_view name;
  int first_bit = 0;
  int bits = 0;
};

/// All the fields of that kind of instruction, or of a uop, from bit 0 upward.
std::vector<FieldPlace> layout_of(const Operation& operation, const Config& config);
std::vector<FieldPlace> uop_layout(const Config& config);

}  // namespace vtakit
