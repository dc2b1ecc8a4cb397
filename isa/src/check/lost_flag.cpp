#include "check/lost_flag.hpp"

#include <fmt/format.h>

#include "vtakit/isa/token_pairs.hpp"

namespace vtakit::checker {
namespace {

/// The last instruction up to `last` that could have the flag, and lacks it.
std::optional<LostFlag> last_without(std::span<const Instruction> stream, int64_t last,
                                     TokenQueue queue, bool is_push) {
  const Module module = is_push ? producer(queue) : consumer(queue);
  for (int64_t index = last; index >= 0; --index) {
    const Instruction& instruction = stream[index];
    const bool has_flag = is_push ? pushes(instruction, queue) : pops(instruction, queue);
    if (module_of(instruction.operation) == module && !has_flag) return {{index, queue, is_push}};
  }
  return std::nullopt;
}

}  // namespace

ValidStream LostFlag::restored_in(const ValidStream& stream) const {
  std::vector<Instruction> instructions = stream.instructions;
  (is_push ? set_push : set_pop)(instructions[index], queue);
  Schedule plan = schedule(instructions, stream.schedule.initial);
  return {std::move(instructions), std::move(plan), stream.computes_uops};
}

std::string LostFlag::remedy() const {
  return fmt::format("add {} to instruction {}",
                     is_push ? push_flag_name(queue) : pop_flag_name(queue), index);
}

std::optional<LostFlag> guess_lost_flag(const ValidStream& stream, const Finding& fault) {
  const TokenPairs pairs(stream.instructions, stream.schedule.initial);
  const bool is_unordered =
      fault.kind == FindingKind::race || fault.kind == FindingKind::early_finish;
  for (const TokenQueue queue : token_queues) {
    const std::span<const int64_t> pushers = pairs.pushers(queue);
    const std::span<const int64_t> poppers = pairs.poppers(queue);
    if (is_unordered && pushers.size() > poppers.size()) {
      return last_without(stream.instructions, fault.instructions.back(), queue, false);
    }
    if (fault.kind == FindingKind::deadlock && poppers.size() > pushers.size()) {
      // Compilers put each push in front of its pop.
      std::size_t starved = 0;
      while (starved < pushers.size() && pushers[starved] < poppers[starved]) ++starved;
      return last_without(stream.instructions, poppers[starved], queue, true);
    }
  }
  return std::nullopt;
}

}  // namespace vtakit::checker
