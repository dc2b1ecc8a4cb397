#include "vtakit/isa/validate.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "known_uops.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit {

std::string_view missing_feature(const Operation& operation, const Features& features) {
  const auto if_missing = [&](const auto& row) {
    return features.has(row.needs) ? std::string_view() : row.name;
  };
  const InstructionDescription* row = instruction_with(opcode_of(operation));
  if (row != nullptr && !features.has(row->needs)) return row->name;
  return std::visit(
      Overloaded{
          [&](const Load& load) { return if_missing(description_of(load.type)); },
          [&](const Alu& alu) { return if_missing(description_of(alu.op)); },
          [](const OneOf<Store, Gemm, Finish, Unassigned> auto&) { return std::string_view(); },
      },
      operation);
}

bool has_every_feature(const Features& features) {
  const auto has_row = [&](const auto& row) { return features.has(row.needs); };
  const auto has_code = [&](auto code) { return has_row(description_of(code)); };
  return std::ranges::all_of(instruction_set, has_row) &&
         std::ranges::all_of(all_memory_types, has_code) &&
         std::ranges::all_of(all_alu_ops, has_code);
}

void check_legal(const NumberedInstruction& numbered, const Config& config) {
  if (const auto missing = missing_feature(numbered.instruction.operation, config.core().features);
      !missing.empty()) {
    throw Fault(finding_at(
        FindingKind::illegal_instruction, numbered,
        fmt::format("uses {}, which the core of TARGET {} lacks", missing, config.target())));
  }
  const auto refuse = [&](const char* what, auto code) {
    throw Fault(finding_at(FindingKind::illegal_instruction, numbered,
                           fmt::format("has {} {}", what, static_cast<int>(code))));
  };
  std::visit(Overloaded{
                 [&](const Unassigned& other) { refuse("the unassigned opcode", other.opcode); },
                 [&](const Load& load) {
                   if (!description_of(load.type).is_loadable) {
                     refuse("the unloadable memory type", load.type);
                   }
                 },
                 [&](const Alu& alu) {
                   if (!is_assigned(alu.op)) refuse("the unassigned ALU opcode", alu.op);
                 },
                 [](const OneOf<Store, Gemm, Finish> auto&) {},
             },
             numbered.instruction.operation);
}

void check_ranges(const NumberedInstruction& numbered, const Config& config,
                  std::span<const Uop> uops, int64_t memory_bytes) {
  for (const Access& access : footprint(numbered.instruction.operation, config, uops)) {
    const char* verb = access.writes ? "writes" : "reads";
    if (access.space == Space::dram) {
      if (access.end <= memory_bytes) continue;
      throw Fault(finding_at(FindingKind::dram_range, numbered,
                             fmt::format("{} up to address {:#x}, but memory has {:#x} bytes", verb,
                                         access.end - 1, memory_bytes)));
    }
    MemoryType buffer = memory_type_of(access.space);
    if (access.end <= config.depth(buffer)) continue;
    // The footprint has ACC in place of OUT.
    if (const auto store = store_of(numbered.instruction.operation)) buffer = store->type;
    throw Fault(finding_at(FindingKind::buffer_range, numbered,
                           fmt::format("{} up to {} entry {}, but the buffer has {} entries", verb,
                                       name_of(buffer), access.end - 1, config.depth(buffer))));
  }
}

ValidStream validate_instructions(const Program& program) {
  const Config& config = program.config;
  std::vector<Instruction> stream = decode_stream(program);
  Schedule plan = schedule(stream, program.tokens);

  // Other faults come before a deadlock, so in a stream that has one they are sought in order.
  std::vector<int64_t> stream_order(plan.fault ? stream.size() : 0);
  std::iota(stream_order.begin(), stream_order.end(), 0);

  checker::KnownUops known(program);
  int64_t steps = 0;
  for (const int64_t index : plan.fault ? stream_order : plan.order) {
    const NumberedInstruction numbered{index, stream[index]};
    check_legal(numbered, config);
    check_ranges(numbered, config, known.uops(), std::ssize(program.memory));
    known.follow(stream[index].operation);
    steps = std::min(steps + steps_of(stream[index].operation), max_steps + 1);
  }
  if (plan.fault && steps > max_steps) throw Fault(*plan.fault);
  check_limit(steps, max_steps, "GEMM and ALU steps");
  return {std::move(stream), std::move(plan), known.any_computed()};
}

ValidStream validate(const Program& program) {
  ValidStream stream = validate_instructions(program);
  if (const auto& fault = stream.schedule.fault) throw Fault(*fault);
  return stream;
}

std::vector<Finding> find_warnings(const ValidStream& stream) {
  std::vector<Finding> warnings;
  for (const TokenQueue queue : token_queues) {
    const int64_t leftover = stream.schedule.leftover[queue];
    if (leftover == 0) continue;
    // Queues are first in, first out, so the last push is among those left.
    int64_t index = std::ssize(stream.instructions) - 1;
    while (index >= 0 && !pushes(stream.instructions[index], queue)) --index;
    // Otherwise they are an earlier launch's.
    if (index < 0) continue;
    warnings.push_back(finding_at(FindingKind::leftover_token, {index, stream.instructions[index]},
                                  fmt::format("pushes a token that {} never pops ({} left in all)",
                                              name_of(consumer(queue)), leftover)));
  }
  return warnings;
}

}  // namespace vtakit
