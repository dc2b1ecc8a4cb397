#include "vtakit/isa/check.hpp"

#include <fmt/format.h>

#include "check/hazards.hpp"
#include "check/portability.hpp"
#include "known_uops.hpp"

namespace vtakit {
namespace {

/// Throws Fault for one that ends the analysis.
Verdict analyse(const Program& program, const CheckOptions& options) {
  const ValidStream stream = validate(program);
  if (stream.computes_uops && !options.run_next) {
    throw InputError(
        "the program runs uops that it stored, and cannot be checked without running it");
  }
  const Ordering ordering(stream);
  HazardFinder hazards(program, stream, ordering);
  std::optional<PortabilityReview> portability;
  if (options.portable) portability.emplace(program, stream, ordering);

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

Verdict check(const Program& program, const CheckOptions& options) {
  Verdict verdict;
  try {
    verdict = analyse(program, options);
  } catch (const Fault& fault) {
    verdict.faults.push_back(fault.finding());
  }
  add_origins(program, verdict.faults);
  add_origins(program, verdict.warnings);
  return verdict;
}

}  // namespace vtakit
