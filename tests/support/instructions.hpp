#pragma once

// Short ways to write instructions by hand.

#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::test {

inline constexpr TokenFlags pop_prev{.pop_prev = true};
inline constexpr TokenFlags pop_next{.pop_next = true};
inline constexpr TokenFlags push_prev{.push_prev = true};
inline constexpr TokenFlags push_next{.push_next = true};

constexpr TokenFlags both(TokenFlags a, TokenFlags b) {
  return {a.pop_prev || b.pop_prev, a.pop_next || b.pop_next, a.push_prev || b.push_prev,
          a.push_next || b.push_next};
}

inline Load load_row(MemoryType type, int64_t entry, int64_t element, int64_t count) {
  return {{type, entry, element, 1, count, count}};
}

inline Store store_row(int64_t entry, int64_t element, int64_t count) {
  return {{MemoryType::out, entry, element, 1, count, count}};
}

/// Uop 0 alone, over `count` consecutive entries.
inline LoopNest over_entries(int64_t count) {
  return {.uop_end = 1, .iter_out = 1, .iter_in = count, .dst = {0, 1}, .src = {0, 1}};
}

inline Alu with_immediate(AluOp op, int16_t value, int64_t count = 1) {
  return {over_entries(count), op, true, value};
}

/// The first `uops` uops, for one entry that starts from zero.
inline Reduce one_entry(Reduce::Kind kind, int64_t uops = 1) {
  return {.kind = kind,
          .clear = kind != Reduce::Kind::product,
          .uop_count = uops,
          .blocks = 1,
          .rows = 1,
          .columns = 1};
}

inline Instruction tokens_only(Module module, TokenFlags flags) {
  return {no_op(module).operation, flags};
}

inline void repeat(std::vector<Instruction>& stream, int count, const Instruction& instruction) {
  stream.insert(stream.end(), count, instruction);
}

}  // namespace vtakit::test
