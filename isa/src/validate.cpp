#include "vtakit/isa/validate.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "known_uops.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit {

namespace legality {
namespace {

// Each complaint continues the sentence "instruction 7 ...", and is empty if there is none.

std::string complaint_about(const Unassigned& other, const Config& config) {
  const InstructionDescription* row = instruction_with(other.opcode);
  if (row != nullptr && config.core().features.has(row->needs)) {
    return fmt::format("is half of a {}, in the stream's last slot", row->name);
  }
  return fmt::format("has the unassigned opcode {}{}", other.opcode,
                     row != nullptr ? fmt::format(" ({} needs ISA=vtax)", row->name) : "");
}

std::string complaint_about(const Load& load, const Config& /*config*/) {
  if (description_of(load.type).is_loadable) return {};
  return fmt::format("has the unloadable memory type {}", static_cast<int>(load.type));
}

std::string complaint_about(const Alu& alu, const Config& /*config*/) {
  if (is_assigned(alu.op)) return {};
  return fmt::format("has the unassigned ALU opcode {}", static_cast<int>(alu.op));
}

std::string complaint_about(const Reduce& reduce, const Config& config) {
  if (reduce.spare_15 || reduce.spare_47) return "sets a spare bit";
  if (!is_assigned(reduce.kind)) {
    return fmt::format("has the unassigned kind {}", static_cast<int>(reduce.kind));
  }
  if (reduce.kind == Reduce::Kind::product && (reduce.clear || reduce.reads_scale())) {
    return "is a PRODUCT with clear, or with a result other than SUM";
  }
  if (reduce.kind == Reduce::Kind::maximum && (reduce.taps < 1 || reduce.taps > config.block())) {
    return fmt::format("is a MAXIMUM of {} taps, but must have 1 to {}", reduce.taps,
                       config.block());
  }
  return {};
}

std::string complaint_about(const OneOf<Store, Gemm, Finish> auto& /*legal*/,
                            const Config& /*config*/) {
  return {};
}

}  // namespace
}  // namespace legality

std::string_view missing_feature(const Operation& operation, const Features& features) {
  if (std::holds_alternative<Unassigned>(operation)) return {};
  const auto if_missing = [&](const auto& row) {
    return features.has(row.needs) ? std::string_view() : row.name;
  };
  const InstructionDescription& row = *instruction_with(opcode_of(operation));
  if (!features.has(row.needs)) return row.name;
  return std::visit(Overloaded{
                        [&](const Load& load) { return if_missing(description_of(load.type)); },
                        [&](const Alu& alu) { return if_missing(description_of(alu.op)); },
                        [](const OneOf<Store, Gemm, Reduce, Finish, Unassigned> auto&) {
                          return std::string_view();
                        },
                    },
                    operation);
}

bool needs_extended_core(const Operation& operation) {
  return !missing_feature(operation, standard_core.features).empty();
}

bool has_every_feature(const Features& features) {
  const auto has_row = [&](const auto& row) { return features.has(row.needs); };
  const auto has_code = [&](auto code) { return has_row(description_of(code)); };
  return std::ranges::all_of(instruction_set, has_row) &&
         std::ranges::all_of(all_memory_types, has_code) &&
         std::ranges::all_of(all_alu_ops, has_code);
}

void check_legal(const NumberedInstruction& numbered, const Config& config) {
  const Operation& operation = numbered.instruction.operation;
  std::string complaint;
  if (const auto missing = missing_feature(operation, config.core().features); missing.empty()) {
    complaint = std::visit(
        [&](const auto& each) { return legality::complaint_about(each, config); }, operation);
  } else if (needs_extended_core(operation)) {
    complaint = fmt::format("uses {}, which needs ISA=vtax", missing);
  } else {
    complaint = fmt::format("uses {}, which the core of TARGET {} lacks", missing, config.target());
  }
  if (!complaint.empty())
    throw Fault(finding_at(FindingKind::illegal_instruction, numbered, complaint));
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
  check_limit(steps, max_steps, config.core().features.extended ? "steps" : "GEMM and ALU steps");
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
