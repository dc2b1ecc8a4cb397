#pragma once

#include <array>
#include <concepts>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "vtakit/isa/alu_operations.hpp"
#include "vtakit/isa/config.hpp"
#include "vtakit/isa/reduce.hpp"
#include "vtakit/isa/uop.hpp"

namespace vtakit {

/// `y_size` rows of `x_size` elements: dense in the buffer, `x_stride` apart in memory.
struct Transfer {
  MemoryType type = MemoryType::uop;
  int64_t sram_base = 0;
  int64_t dram_base = 0;
  int64_t y_size = 0;
  int64_t x_size = 0;
  int64_t x_stride = 0;
  int64_t pad_top = 0;
  int64_t pad_bottom = 0;
  int64_t pad_left = 0;
  int64_t pad_right = 0;

  int64_t padded_width() const { return pad_left + x_size + pad_right; }
  int64_t padded_height() const { return pad_top + y_size + pad_bottom; }
  int64_t buffer_entries() const { return padded_width() * padded_height(); }
  int64_t memory_elements() const { return x_size * y_size; }
  int64_t pad_entries() const { return buffer_entries() - memory_elements(); }
  bool operator==(const Transfer&) const = default;
};

struct Load : Transfer {};
struct Store : Transfer {};

/// The transfer as the machine carries it out: what the machine ignores is cleared.
Load effective(Load load);
Store effective(Store store);

/// Two loops around a range of uops.
struct LoopNest {
  int64_t uop_begin = 0;
  int64_t uop_end = 0;
  int64_t iter_out = 0;
  int64_t iter_in = 0;
  Factors dst;
  Factors src;

  int64_t steps() const {
    return uop_end > uop_begin ? iter_out * iter_in * (uop_end - uop_begin) : 0;
  }
  bool operator==(const LoopNest&) const = default;
};

struct Gemm : LoopNest {
  Factors wgt;
  bool reset = false;

  bool operator==(const Gemm&) const = default;
};

struct Alu : LoopNest {
  AluOp op = AluOp::min;
  bool use_imm = false;
  int16_t imm = 0;

  bool operator==(const Alu&) const = default;
};

struct Finish {
  bool operator==(const Finish&) const = default;
};

/// An opcode that means nothing, as REDUCE's does on vta and in a stream's last slot. It is a value
/// so that any 128 bits decode.
struct Unassigned {
  int64_t opcode = 7;

  bool operator==(const Unassigned&) const = default;
};

/// Whatever depends on the kind of instruction is a visit that names every alternative, so a new
/// one does not compile until each such place has decided what it means there.
using Operation = std::variant<Load, Store, Gemm, Finish, Alu, Reduce, Unassigned>;

/// For an arm of a visit that treats several alternatives alike.
template <class Kind, class... Kinds>
concept OneOf = (std::same_as<Kind, Kinds> || ...);

inline constexpr int opcode_bits = 3;

struct InstructionDescription {
  std::string_view name;
  int64_t opcode = 0;
  Feature needs = on_every_core;
  /// With every field zero.
  Operation blank;
  /// Of 128 bits each, in the stream and in its module's queue.
  int64_t slots = 1;
};

/// The table of instructions: a row for each alternative but Unassigned, in any order.
inline constexpr auto instruction_set = std::to_array<InstructionDescription>({
    {"LOAD", 0, on_every_core, Load{}},
    {"GEMM", 2, on_every_core, Gemm{}},
    {"ALU", 4, on_every_core, Alu{}},
    {"STORE", 1, on_every_core, Store{}},
    {"FINISH", 3, on_every_core, Finish{}},
    {"REDUCE", 5, &Features::extended, Reduce{}, 2},
});

int64_t opcode_of(const Operation& operation);
constexpr int64_t slots_of(const Operation& operation) {
  for (const InstructionDescription& row : instruction_set) {
    if (row.blank.index() == operation.index()) return row.slots;
  }
  return 1;
}
/// Null for an opcode that is not assigned.
const InstructionDescription* instruction_with(int64_t opcode);

struct TokenFlags {
  bool pop_prev = false;
  bool pop_next = false;
  bool push_prev = false;
  bool push_next = false;

  bool operator==(const TokenFlags&) const = default;
};

struct Instruction {
  Operation operation;
  TokenFlags flags;

  bool operator==(const Instruction&) const = default;
};

/// The effective transfer of an operation that reads memory, and of one that writes it.
std::optional<Load> load_of(const Operation& operation);
std::optional<Store> store_of(const Operation& operation);
/// The loops of a GEMM or an ALU instruction; null for any other.
const LoopNest* loop_of(const Operation& operation);
/// Of a GEMM, an ALU instruction or a REDUCE; zero for any other.
int64_t steps_of(const Operation& operation);

/// One of the indices that a loop nest computes: a field of the uop, plus the loops' offsets.
struct LoopOperand {
  Space space = Space::acc;
  int32_t Uop::* field = &Uop::dst;
  Factors factors;
};

/// What each step of a loop nest touches. It writes ACC[dst] and OUT[dst].
struct LoopOperands {
  LoopOperand dst;
  bool reads_dst = true;
  /// None for an index that the operation ignores.
  std::optional<LoopOperand> src;
  std::optional<LoopOperand> wgt;

  std::array<std::optional<LoopOperand>, 2> sources() const { return {src, wgt}; }
  bool src_is_accumulator() const { return src && src->space == Space::acc; }
};

constexpr LoopOperands loop_operands(const Gemm& gemm) {
  const LoopOperand dst{Space::acc, &Uop::dst, gemm.dst};
  if (gemm.reset) return {.dst = dst, .reads_dst = false};
  return {.dst = dst,
          .src = LoopOperand{Space::inp, &Uop::src, gemm.src},
          .wgt = LoopOperand{Space::wgt, &Uop::wgt, gemm.wgt}};
}

constexpr LoopOperands loop_operands(const Alu& alu) {
  const LoopOperand dst{Space::acc, &Uop::dst, alu.dst};
  if (alu.use_imm) return {.dst = dst};
  return {.dst = dst, .src = LoopOperand{Space::acc, &Uop::src, alu.src}};
}

/// None unless it is a GEMM or an ALU instruction.
std::optional<LoopOperands> operands_of(const Operation& operation);

/// One turn of a loop nest.
struct LoopStep {
  int64_t outer = 0;
  int64_t inner = 0;
  int64_t uop = 0;
  /// With the loops' offsets added. An index that the operation ignores is 0.
  Uop entries;
};

/// Step `number` of a GEMM or an ALU instruction that is in range, given the uop buffer.
LoopStep step_of(const Operation& operation, int64_t number, std::span<const Uop> uops);

constexpr Module module_of(const Operation& operation) {
  return std::visit(
      Overloaded{
          [](const Load& load) { return description_of(load.type).writer; },
          [](const Store&) { return Module::store; },
          [](const OneOf<Gemm, Alu, Reduce, Finish, Unassigned> auto&) { return Module::compute; },
      },
      operation);
}

/// An instruction for `module` that does nothing but move tokens.
Instruction no_op(Module module);

enum class TokenQueue : uint8_t {
  load_to_compute,
  compute_to_load,
  compute_to_store,
  store_to_compute
};
inline constexpr std::array token_queues{TokenQueue::load_to_compute, TokenQueue::compute_to_load,
                                         TokenQueue::compute_to_store,
                                         TokenQueue::store_to_compute};
template <class T>
using PerTokenQueue = EnumArray<TokenQueue, T, token_queues.size()>;
/// How many tokens wait in each queue.
using TokenCounts = PerTokenQueue<int64_t>;

/// The two ends of a queue, and the flags by which their instructions use it.
struct TokenLink {
  Module producer;
  Module consumer;
  bool TokenFlags::* push;
  bool TokenFlags::* pop;
};

inline constexpr PerTokenQueue<TokenLink> token_links{{{
    {Module::load, Module::compute, &TokenFlags::push_next, &TokenFlags::pop_prev},
    {Module::compute, Module::load, &TokenFlags::push_prev, &TokenFlags::pop_next},
    {Module::compute, Module::store, &TokenFlags::push_next, &TokenFlags::pop_prev},
    {Module::store, Module::compute, &TokenFlags::push_prev, &TokenFlags::pop_next},
}}};

constexpr Module producer(TokenQueue queue) { return token_links[queue].producer; }
constexpr Module consumer(TokenQueue queue) { return token_links[queue].consumer; }

constexpr bool pops(const Instruction& instruction, TokenQueue queue) {
  return instruction.flags.*token_links[queue].pop &&
         module_of(instruction.operation) == consumer(queue);
}
constexpr bool pushes(const Instruction& instruction, TokenQueue queue) {
  return instruction.flags.*token_links[queue].push &&
         module_of(instruction.operation) == producer(queue);
}
constexpr void set_pop(Instruction& instruction, TokenQueue queue) {
  instruction.flags.*token_links[queue].pop = true;
}
constexpr void set_push(Instruction& instruction, TokenQueue queue) {
  instruction.flags.*token_links[queue].push = true;
}

/// As in assembly text: `pop_prev`.
std::string_view pop_flag_name(TokenQueue queue);
std::string_view push_flag_name(TokenQueue queue);

std::string_view name_of(Module module);
/// As in `store_to_compute`.
std::string_view name_of(TokenQueue queue);

}  // namespace vtakit
