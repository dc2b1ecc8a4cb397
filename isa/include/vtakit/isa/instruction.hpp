#pragma once

#include <array>
#include <span>
#include <string_view>
#include <variant>

#include "vtakit/isa/config.hpp"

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
  bool operator==(const Transfer&) const = default;
};

/// Bytes that are added to the addresses of each memory type. ACC_8BIT uses those of ACC.
using PortBases = EnumArray<MemoryType, uint64_t, 5>;

struct Load : Transfer {};
struct Store : Transfer {};

/// The transfer as the machine carries it out: what the machine ignores is cleared.
Load effective(Load load);
Store effective(Store store);

/// The buffer indices of one step, before the loops' offsets are added.
struct Uop {
  int32_t dst = 0;
  int32_t src = 0;
  int32_t wgt = 0;

  auto operator<=>(const Uop&) const = default;
};

/// How far an index moves with each iteration of the outer and of the inner loop.
struct Factors {
  int64_t outer = 0;
  int64_t inner = 0;

  bool operator==(const Factors&) const = default;
};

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

enum class AluOp : uint8_t { min, max, add, shr, mul };

struct Alu : LoopNest {
  AluOp op = AluOp::min;
  bool use_imm = false;
  int16_t imm = 0;

  bool operator==(const Alu&) const = default;
};

struct Finish {
  bool operator==(const Finish&) const = default;
};

/// An opcode that means nothing. It is a value so that any 128 bits decode.
struct Unassigned {
  int64_t opcode = 7;

  bool operator==(const Unassigned&) const = default;
};

/// The first five alternatives are in opcode order.
using Operation = std::variant<Load, Store, Gemm, Finish, Alu, Unassigned>;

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

/// In pipeline order: "prev" and "next" in the flags are the neighbours here.
enum class Module : uint8_t { fetch, load, compute, store };
inline constexpr std::array all_modules{Module::fetch, Module::load, Module::compute,
                                        Module::store};
inline constexpr std::array executing_modules{Module::load, Module::compute, Module::store};
template <class T>
using PerModule = EnumArray<Module, T, all_modules.size()>;

/// The loops of a GEMM or an ALU instruction; null for any other.
const LoopNest* loop_of(const Operation& operation);
/// Zero for all but GEMM and ALU.
int64_t steps_of(const Operation& operation);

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

Module module_of(const Operation& operation);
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

inline constexpr int instruction_queue_depth = 512;
inline constexpr int token_queue_depth = 1024;

Module producer(TokenQueue queue);
Module consumer(TokenQueue queue);
bool pops(const Instruction& instruction, TokenQueue queue);
bool pushes(const Instruction& instruction, TokenQueue queue);
void set_pop(Instruction& instruction, TokenQueue queue);
void set_push(Instruction& instruction, TokenQueue queue);
/// As in assembly text: `pop_prev`.
std::string_view pop_flag_name(TokenQueue queue);
std::string_view push_flag_name(TokenQueue queue);

/// These are empty for a code that is not assigned.
std::string_view name_of(MemoryType type);
std::string_view name_of(AluOp op);
std::string_view name_of(Module module);
/// As in `store_to_compute`.
std::string_view name_of(TokenQueue queue);

}  // namespace vtakit
