#pragma once

// A *code* is the value of a field whose values have names, as those of `alu_opcode` do. Its table
// is a switch in `description_of`, so an enumerator without a row does not compile. Any bits
// decode, and a code without a row is *unassigned*: its description has no name.

#include <array>
#include <cstddef>

namespace vtakit {

template <class Code>
constexpr bool is_assigned(Code code) {
  return !description_of(code).name.empty();
}

template <class Code>
constexpr std::size_t count_assigned_below(int end) {
  std::size_t count = 0;
  for (int value = 0; value < end; ++value) count += is_assigned(static_cast<Code>(value));
  return count;
}

/// Those that have a row, in ascending order, for a field of `Bits`.
template <class Code, int Bits>
constexpr auto assigned_codes() {
  constexpr std::size_t count = count_assigned_below<Code>(1 << Bits);
  static_assert(count == count_assigned_below<Code>(1 << 8 * sizeof(Code)),
                "a code does not fit its field");
  std::array<Code, count> codes{};
  std::size_t found = 0;
  for (int value = 0; found < count; ++value) {
    if (is_assigned(static_cast<Code>(value))) codes[found++] = static_cast<Code>(value);
  }
  return codes;
}

}  // namespace vtakit
