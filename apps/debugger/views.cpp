#include "debugger/views.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "vtakit/isa/disassembly.hpp"

namespace vtakit::apps::debugger {
namespace {

constexpr int64_t bytes_a_line = 16;
constexpr std::string_view row_break = " /\n    ";

std::string signed_bytes(std::span<const uint8_t> bytes) {
  return fmt::to_string(fmt::join(std::vector<int8_t>(bytes.begin(), bytes.end()), " "));
}

/// What a step of a GEMM or an ALU instruction does to ACC[dst].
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
          [](const OneOf<Load, Store, Finish, Reduce, Unassigned> auto&) { return std::string(); },
      },
      operation);
}

std::string effect_of(const Reduce& reduce, const ReduceStep& step) {
  std::string text = step.src ? fmt::format("takes INP[{}]", *step.src) : "takes a blank";
  if (step.wgt && !reduce.uses_window()) text += fmt::format(" x WGT[{}]", *step.wgt);
  if (!step.dst) return text;
  text += fmt::format("; {} ACC[{}]", reduce.clear ? "sets" : "updates", *step.dst);
  if (step.wgt && reduce.uses_window()) text += fmt::format(" with WGT[{}]", *step.wgt);
  if (!step.scale) return text;
  text += fmt::format(", and {} by SCALE[{}]",
                      reduce.writes_out() ? fmt::format("sets OUT[{}]", *step.dst) : "scales it",
                      *step.scale);
  if (reduce.result == Reduce::Result::table) text += fmt::format(" and TABLE[{}]", reduce.table);
  return text;
}

std::string show_reduce_step(const Reduce& reduce, const Replay& replay) {
  if (reduce.steps() == 0 || reduce.uop_end() > std::ssize(replay.buffers().uop)) return "";
  const ReduceStep step = reduce_step(reduce, replay.position().step, replay.buffers().uop);
  return fmt::format("   step {} of {} (block {}, row {}, column {}, uop {}): {}\n",
                     replay.position().step, reduce.steps(), step.block, step.row,
                     step.in_row / reduce.uop_count, step.uop, effect_of(reduce, step));
}

std::string show_step(const Replay& replay) {
  const Operation& operation = replay.stream()[*replay.next()].operation;
  if (const auto* reduce = std::get_if<Reduce>(&operation))
    return show_reduce_step(*reduce, replay);
  const LoopNest* loop = loop_of(operation);
  if (steps_of(operation) == 0 || loop->uop_end > std::ssize(replay.buffers().uop)) return "";
  const auto [outer, inner, uop, entries] =
      step_of(operation, replay.position().step, replay.buffers().uop);
  return fmt::format("   step {} of {} (outer {}, inner {}, uop {}): ACC[{}] {}\n",
                     replay.position().step, loop->steps(), outer, inner, uop, entries.dst,
                     effect_of(operation, entries));
}

/// An entry's values, a block of them to a row.
template <class Values>
std::string rows_of(const Values& buffer, int64_t entry, int64_t entry_size, int64_t block) {
  std::vector<std::string> rows;
  for (int64_t first = entry * entry_size; first < (entry + 1) * entry_size; first += block) {
    rows.push_back(fmt::to_string(fmt::join(std::span(buffer).subspan(first, block), " ")));
  }
  return fmt::to_string(fmt::join(rows, row_break));
}

std::string channels_of(const Buffers& buffers, int64_t entry, int64_t block) {
  std::vector<std::string> rows;
  for (int64_t n = 0; n < block; ++n) {
    const ChannelScale channel = buffers.channel_scale(entry, n);
    rows.push_back(fmt::format("bias={} multiplier={} shift={}{} zero_point={} min={} max={}",
                               channel.bias, channel.multiplier, channel.shift,
                               channel.twice ? " twice" : "", channel.zero_point, channel.min,
                               channel.max));
  }
  return fmt::to_string(fmt::join(rows, row_break));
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
    case Space::scale: return channels_of(buffers, place.number, block);
    case Space::table: return rows_of(buffers.table, place.number, table_bytes, bytes_a_line);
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

}  // namespace vtakit::apps::debugger
