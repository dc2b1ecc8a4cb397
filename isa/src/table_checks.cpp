// What the tables of instructions, memory types and ALU operations must keep to. It is all checked
// as this file compiles.

#include <algorithm>
#include <type_traits>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::table_checks {
namespace {

constexpr bool has_a_row_for_each_instruction() {
  for (std::size_t index = 0; index < std::variant_size_v<Operation>; ++index) {
    const auto rows = std::ranges::count(instruction_set, index,
                                         [](const auto& row) { return row.blank.index(); });
    if (rows != (index == Operation(Unassigned{}).index() ? 0 : 1)) return false;
  }
  return true;
}
static_assert(has_a_row_for_each_instruction(),
              "instruction_set needs one row for each alternative of Operation");

constexpr bool has_own_opcode(const InstructionDescription& row) {
  return row.opcode >= 0 && row.opcode < 1 << opcode_bits &&
         std::ranges::count(instruction_set, row.opcode, &InstructionDescription::opcode) == 1;
}
static_assert(std::ranges::all_of(instruction_set, has_own_opcode),
              "each row of instruction_set needs an opcode of its own that fits the field");

static_assert(std::ranges::max(instruction_set, {}, &InstructionDescription::slots).slots <= 2,
              "the codec has room for two slots");

template <class Kind, class... Kinds>
constexpr bool is_base_of_another = (int{std::is_base_of_v<Kind, Kinds>} + ...) > 1;
template <class... Kinds>
constexpr bool are_unrelated(const std::variant<Kinds...>& /*any*/) {
  return !(is_base_of_another<Kinds, Kinds...> || ...);
}
static_assert(are_unrelated(Operation()),
              "an instruction that derives from another would pass for it in every visit");

constexpr bool has_its_buffers_writer(MemoryType type) {
  return description_of(type).writer == description_of(memory_type_of(space_of(type))).writer;
}
static_assert(std::ranges::all_of(all_memory_types, has_its_buffers_writer),
              "the checker relies on each buffer having one module that writes it");

/// An overflow or a shift out of range is no constant, and the compiler then names its row.
constexpr bool is_defined_at_the_extremes(AluOp op) {
  constexpr std::array extremes{INT32_MIN, -32, -1, 0, 1, 32, INT32_MAX};
  for (const int32_t a : extremes) {
    for (const int32_t b : extremes) description_of(op).meaning(a, b);
  }
  return true;
}
static_assert(std::ranges::all_of(all_alu_ops, is_defined_at_the_extremes),
              "an ALU operation needs a meaning that is defined for all operands");

}  // namespace
}  // namespace vtakit::table_checks
