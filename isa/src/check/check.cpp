#include "vtakit/isa/check.hpp"

#include <fmt/format.h>

#include "check/hazards.hpp"
#include "check/lost_flag.hpp"
#include "check/portability.hpp"
#include "known_uops.hpp"

namespace vtakit {
namespace checker {
namespace {

Verdict analyse(const Program& program, const ValidStream& stream, const CheckOptions& options) {
  if (stream.schedule.fault) return {{*stream.schedule.fault}, {}};
  if (stream.computes_uops && !options.run_next) {
    throw UnsupportedError(
        "the program runs uops that it stored, and cannot be checked without running it");
  }
  const HappensBefore happens_before(stream);
  HazardFinder hazards(program, stream, happens_before);
  std::optional<PortabilityChecker> portability;
  if (options.portable) portability.emplace(program, stream, happens_before);

  KnownUops known(program);
  for (const int64_t index : stream.schedule.order) {
    const Instruction& instruction = stream.instructions[index];
    known.follow(instruction.operation);
    const auto uops = stream.computes_uops ? options.run_next() : known.uops();
    const std::vector<Access> accesses =
        exact_footprint(instruction.operation, program.config, uops);
    hazards.follow(index, accesses);
    if (portability) portability->follow(index, accesses, uops);
  }

  Verdict verdict{hazards.findings(), find_warnings(stream)};
  if (portability) {
    for (Finding& warning : portability->warnings(hazards.reads_saved_buffers())) {
      verdict.warnings.push_back(std::move(warning));
    }
  }
  return verdict;
}

/// If one flag mends every fault, only the first is worth telling, and with that remedy.
void blame_lost_flag(const Program& program, const ValidStream& stream,
                     std::vector<Finding>& faults) {
  // A program that computes its uops can be followed only once.
  if (faults.empty() || stream.computes_uops) return;
  const std::optional<LostFlag> lost = guess_lost_flag(stream, faults.front());
  if (!lost || !analyse(program, lost->restored_in(stream), {}).faults.empty()) return;
  faults.resize(1);
  std::string& message = faults.front().message;
  const bool had_remedy = message.find(remedy_opening) != std::string::npos;
  message = fmt::format("{}{}{}", message.substr(0, message.find(remedy_opening)),
                        had_remedy ? remedy_opening : "\n  to mend it, ", lost->remedy());
}

void add_origins(const Program& program, std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    for (const int64_t index : finding.instructions) {
      const std::string origin = origin_of(program, index);
      if (!origin.empty()) {
        finding.message += fmt::format("\n  instruction {} is from {}", index, origin);
      }
    }
  }
}

}  // namespace
}  // namespace checker

Verdict check(const Program& program, const CheckOptions& options) {
  Verdict verdict;
  try {
    const ValidStream stream = validate_instructions(program);
    verdict = checker::analyse(program, stream, options);
    checker::blame_lost_flag(program, stream, verdict.faults);
  } catch (const Fault& fault) {
    verdict.faults.push_back(fault.finding());
  }
  checker::add_origins(program, verdict.faults);
  checker::add_origins(program, verdict.warnings);
  return verdict;
}

}  // namespace vtakit
