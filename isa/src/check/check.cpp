#include "vtakit/isa/check.hpp"

#include <fmt/format.h>

#include "check/hazards.hpp"
#include "check/portability.hpp"
#include "known_uops.hpp"

namespace vtakit {
namespace checker {
namespace {

/// Throws Fault for one that ends the analysis.
Verdict analyse(const Program& program, const CheckOptions& options) {
  const ValidStream stream = validate(program);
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
    verdict = checker::analyse(program, options);
  } catch (const Fault& fault) {
    verdict.faults.push_back(fault.finding());
  }
  checker::add_origins(program, verdict.faults);
  checker::add_origins(program, verdict.warnings);
  return verdict;
}

}  // namespace vtakit
