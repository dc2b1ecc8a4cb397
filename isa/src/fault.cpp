#include "vtakit/isa/fault.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "vtakit/isa/disassembly.hpp"

namespace vtakit {
namespace faults {
namespace {

std::string describe(const NumberedInstruction& culprit, std::string_view problem) {
  return fmt::format("instruction {} {}: {}", culprit.index, problem,
                     disassemble(culprit.instruction));
}

Module awaited(const Stall& stall) {
  switch (stall.cause) {
    case Stall::Cause::no_token: return producer(stall.queue);
    case Stall::Cause::token_queue_full: return consumer(stall.queue);
    case Stall::Cause::instruction_queue_full: break;
  }
  return module_of(stall.stalled.instruction.operation);
}

std::string explain(const Stall& stall) {
  return fmt::format("waits in {} for {}", name_of(stall.module()), awaited_by(stall));
}

}  // namespace
}  // namespace faults

std::string_view name_of(FindingKind kind) {
  constexpr EnumArray<FindingKind, std::string_view, 10> names{
      {"illegal-instruction", "buffer-range", "dram-range", "deadlock", "no-finish", "race",
       "undefined-read", "early-finish", "leftover-token", "not-portable"}};
  return names[kind];
}

Finding finding_at(FindingKind kind, const NumberedInstruction& culprit, std::string_view problem) {
  return {kind,
          {culprit.index},
          fmt::format("{}: {}", name_of(kind), faults::describe(culprit, problem))};
}

Module Stall::module() const {
  return cause == Cause::instruction_queue_full ? Module::fetch
                                                : module_of(stalled.instruction.operation);
}

std::string awaited_by(const Stall& stall) {
  constexpr EnumArray<Stall::Cause, std::string_view, 3> things{
      {"a token from", "room in the token queue to", "room in the instruction queue of"}};
  return fmt::format("{} {}", things[stall.cause], name_of(faults::awaited(stall)));
}

Finding deadlock_finding(std::span<const Stall> stalls) {
  Finding finding{FindingKind::deadlock};
  finding.message = fmt::format("{}: no module can go on", name_of(finding.kind));
  for (const Stall& stall : stalls) {
    finding.instructions.push_back(stall.stalled.index);
    finding.message += "\n  " + faults::describe(stall.stalled, faults::explain(stall));
  }
  for (const Module module : executing_modules) {
    const auto waits_for_it = [&](const Stall& stall) { return faults::awaited(stall) == module; };
    const auto is_in_it = [&](const Stall& stall) { return stall.module() == module; };
    if (std::ranges::any_of(stalls, waits_for_it) && std::ranges::none_of(stalls, is_in_it)) {
      finding.message += fmt::format("\n  {} has nothing left to run", name_of(module));
    }
  }
  return finding;
}

Finding no_finish_finding(const std::optional<NumberedInstruction>& last) {
  constexpr FindingKind kind = FindingKind::no_finish;
  if (last) return finding_at(kind, *last, "ends a stream that has no FINISH");
  return {kind, {}, fmt::format("{}: the stream is empty", name_of(kind))};
}

}  // namespace vtakit
