#include "debugger/views.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "vtakit/isa/disassembly.hpp"

namespace vtakit::apps::debugger {
namespace {

std::string signed_bytes(std::span<const uint8_t> bytes) {
  return fmt::to_string(fmt::join(std::vector<int8_t>(bytes.begin(), bytes.end()), " "));
}

/// What a step does to ACC[dst].
std::string effect_of(const Operation& operation, const Uop& entries) {
  return std::visit(
      Overloaded{
          [&](const Gemm& gemm) {
            return gemm.reset ? "= 0"
                              : fmt::format("+= INP[{}] x WGT[{}]", entries.src, entries.wgt);
          },
          [&](const Alu& alu) {
            return fmt::format(
                "= {}(ACC[{}], {})", name_of(alu.op), entries.dst,
                alu.use_imm ? fmt::to_string(alu.imm) : fmt::format("ACC[{}]", entries.src));
          },
          [](const OneOf<Load, Store, Reduce, Finish, Unassigned> auto&) { return std::string(); },
      },
      operation);
}

std::string show_step(const Replay& replay) {
  const Operation& operation = replay.stream()[*replay.next()].operation;
  const LoopNest* loop = loop_of(operation);
  if (loop == nullptr || loop->steps() == 0 || loop->uop_end > std::ssize(replay.buffers().uop))
    return "";
  const auto [outer, inner, uop, entries] =
      step_of(operation, replay.position().step, replay.buffers().uop);
  return fmt::format("   step {} of {} (outer {}, inner {}, uop {}): ACC[{}] {}\n",
                     replay.position().step, loop->steps(), outer, inner, uop, entries.dst,
                     effect_of(operation, entries));
}

std::string source_of(std::optional<int64_t> address, const Program& program, int64_t loader) {
  return address ? "from " + describe_address(program, *address, loader) : "as a pad";
}

std::string show_operand(const Derivation::Operand& operand, MemoryType type,
                         const Program& program) {
  return fmt::format("        {}[{}] row {} = {}\n          {}\n", name_of(type), operand.entry,
                     operand.row, fmt::join(operand.values, " "),
                     operand.loader
                         ? fmt::format("loaded by {} {}", *operand.loader,
                                       source_of(operand.address, program, *operand.loader))
                         : "as the launch found it");
}

std::string show_product(const Derivation::Link& link, const Program& program) {
  const auto product = static_cast<int32_t>(int64_t{link.after} - link.before);
  return fmt::format("= {} + {}, the product of\n{}{}", link.before, product,
                     show_operand(link.operands[0], MemoryType::inp, program),
                     show_operand(link.operands[1], MemoryType::wgt, program));
}

std::string show_link(const Derivation::Link& link, const Replay& replay) {
  const Operation& operation = replay.stream()[link.index].operation;
  const Program& program = replay.program();
  const std::string reason = std::visit(
      Overloaded{
          [&](const Load&) { return source_of(link.address, program, link.index) + '\n'; },
          [&](const Gemm& gemm) {
            return gemm.reset ? "by a reset\n" : show_product(link, program);
          },
          [&](const Alu& alu) {
            return fmt::format("= {}({}, {}{})\n", name_of(alu.op), link.before, link.source,
                               alu.use_imm ? "" : fmt::format(" in ACC[{}]", link.entries.src));
          },
          [](const OneOf<Store, Reduce, Finish, Unassigned> auto&) -> std::string {
            throw InternalError(
                "a value is derived from an instruction that writes no accumulator");
          },
      },
      operation);
  return fmt::format("{:>5} {}{}: ACC[{}] = {} {}", link.index, mnemonic(operation),
                     link.step ? fmt::format(", step {}", *link.step) : "", link.entries.dst,
                     link.after, reason);
}

/// An entry's values, a block of them to a row.
template <class Values>
std::string rows_of(const Values& buffer, int64_t entry, int64_t entry_size, int64_t block) {
  std::vector<std::string> rows;
  for (int64_t first = entry * entry_size; first < (entry + 1) * entry_size; first += block) {
    rows.push_back(fmt::to_string(fmt::join(std::span(buffer).subspan(first, block), " ")));
  }
  return fmt::to_string(fmt::join(rows, " /\n    "));
}

}  // namespace

std::string name_of(const Place& place, const Replay& replay) {
  if (place.space == Space::dram) {
    return describe_address(replay.program(), place.number,
                            replay.next().value_or(max_instructions));
  }
  return fmt::format("{}[{}]", name_of(memory_type_of(place.space)), place.number);
}

std::string value_of(const Place& place, const Replay& replay) {
  const Buffers& buffers = replay.buffers();
  const int64_t block = replay.program().config.block();
  switch (place.space) {
    case Space::uop: return disassemble(buffers.uop[place.number]);
    case Space::wgt: return rows_of(buffers.wgt, place.number, buffers.tile_size, block);
    case Space::inp: return rows_of(buffers.inp, place.number, buffers.lanes, block);
    case Space::acc: return rows_of(buffers.acc, place.number, buffers.lanes, block);
    case Space::out: return rows_of(buffers.out, place.number, buffers.lanes, block);
    case Space::scale:
      return rows_of(buffers.scale, place.number, buffers.scale_size, channel_scale_bytes);
    case Space::table: return rows_of(buffers.table, place.number, table_bytes, block);
    case Space::dram: break;
  }
  return signed_bytes(std::span(replay.memory()).subspan(place.number, 1));
}

std::string show_instruction(int64_t index, const Replay& replay) {
  const Instruction& instruction = replay.stream()[index];
  const std::string origin = origin_of(replay.program(), index);
  return fmt::format("{} {} {}: {}{}\n", replay.next() == index ? "=>" : "  ", index,
                     name_of(module_of(instruction.operation)), disassemble(instruction),
                     origin.empty() ? "" : "  # " + origin);
}

std::string show_position(const Replay& replay, bool with_step) {
  if (const auto next = replay.next()) {
    return show_instruction(*next, replay) +
           (with_step || replay.position().step > 0 ? show_step(replay) : "");
  }
  const auto& fault = replay.schedule().fault;
  return fault ? fault->message + '\n' : "The program has ended.\n";
}

std::string show_values(const Place& first, int64_t count, const Replay& replay) {
  constexpr int64_t bytes_a_line = 16;
  const bool in_memory = first.space == Space::dram;
  const int64_t size = in_memory ? std::ssize(replay.memory())
                                 : replay.program().config.depth(memory_type_of(first.space));
  const int64_t end = std::min(first.number + count, size);
  std::string text;
  for (Place place = first; place.number < end; place.number += in_memory ? bytes_a_line : 1) {
    text += fmt::format(
        "{} = {}\n", name_of(place, replay),
        in_memory
            ? signed_bytes(std::span(replay.memory())
                               .subspan(place.number, std::min(bytes_a_line, end - place.number)))
            : value_of(place, replay));
  }
  return text;
}

std::string show_tokens(const Replay& replay) {
  std::string text;
  for (const TokenQueue queue : token_queues) {
    const auto pushers = replay.tokens(queue);
    const auto inherited = std::ranges::count(pushers, earlier_launch);
    text += fmt::format("{} to {}: {}", name_of(producer(queue)), name_of(consumer(queue)),
                        pushers.empty() ? "empty" : fmt::to_string(pushers.size()));
    if (inherited > 0) text += fmt::format(", {} left by an earlier launch", inherited);
    if (const auto own = pushers.subspan(inherited); !own.empty()) {
      text += fmt::format(", pushed by {}", fmt::join(own, " "));
    }
    text += '\n';
  }
  return text;
}

std::string show_last_write(const Place& place, const Replay& replay) {
  const std::string name = name_of(place, replay);
  const auto write = replay.last_write(place.space, place.number);
  if (!write) return fmt::format("No instruction has written {} so far.\n", name);
  return fmt::format("{} was last written by {}instruction {}\n{}", name,
                     write->step ? fmt::format("step {} of ", *write->step) : "", write->index,
                     show_instruction(write->index, replay));
}

std::string show_derivation(const Derivation& derivation, int64_t address, const Replay& replay) {
  std::string text =
      fmt::format("{} = {}\n{:>5} STORE: lane {} of OUT[{}], the low byte of that lane of ACC\n",
                  describe_address(replay.program(), address, derivation.store), derivation.value,
                  derivation.store, derivation.lane, derivation.out_entry);
  for (const Derivation::Link& link : derivation.links) text += show_link(link, replay);
  if (derivation.links.empty()) {
    text += fmt::format("      OUT[{}] is as the launch found it\n", derivation.out_entry);
  }
  for (const int64_t entry : derivation.inherited) {
    text += fmt::format("      ACC[{}] began as the launch found it\n", entry);
  }
  if (derivation.cut_short) {
    text += fmt::format("      and more; only the last {} are shown\n", Derivation::max_links);
  }
  return text;
}

}  // namespace vtakit::apps::debugger
