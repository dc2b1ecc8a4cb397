#include <fmt/format.h>

#include "invocation.hpp"
#include "vtakit/sim/debug/replay.hpp"

namespace vtakit::apps {

ExitStatus check_command(Invocation& invocation, const CheckCommandOptions& options) {
  Report& report = invocation.report;
  const Program program = invocation.read_program(options.program);
  report.config = program.config;
  report.set(check_any(program, options.portable));
  for (const Finding& fault : report.faults) fmt::print("{}\n\n", fault.message);
  for (const Finding& warning : report.warnings) fmt::print("warning: {}\n\n", warning.message);
  fmt::print("{} instructions; faults: {}, warnings: {}\n", instruction_count(program),
             report.faults.size(), report.warnings.size());
  if (!report.faults.empty()) {
    // A faulty instruction has no steps or bytes to speak of.
    report.statistics.work.instructions = instruction_count(program);
    return wrong_result;
  }

  for (const Instruction& instruction : decode_stream(program)) {
    report.statistics.work += work_of(instruction.operation, program.config);
  }
  return success;
}

}  // namespace vtakit::apps
