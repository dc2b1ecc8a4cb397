#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "invocation.hpp"
#include "vtakit/isa/disassembly.hpp"
#include "vtakit/sim/debug/replay.hpp"

namespace vtakit::apps {
namespace {

/// STOREs run in stream order under any timing, so the last in the stream is the one that counts.
void blame_store(WrongByte& wrong, const Program& program, bool is_checked) {
  const std::vector<Instruction> stream = decode_stream(program);
  for (int64_t index = std::ssize(stream) - 1; index >= 0; --index) {
    const Instruction& instruction = stream[index];
    const auto source = stored_from(instruction.operation, program.config, wrong.address);
    if (!source) continue;
    const std::string origin = origin_of(program, index);
    fmt::print("Instruction {}{} stored it, from lane {} of OUT entry {}:\n  {}\n", index,
               origin.empty() ? "" : " (" + origin + ")", source->lane, source->entry,
               disassemble(instruction));
    // The debugger takes one order, in which a race may do no harm.
    if (!is_checked) fmt::print("First rule out a race, with vtakit check.\n");
    fmt::print("In vtakit debug, \"why {:#x}\" follows it back.\n\n", wrong.address);
    wrong.instruction = index;
    return;
  }
  fmt::print("No instruction stores it.\n\n");
}

void compare_memory(const Bytes& memory, const Bytes& expected, const std::string& name,
                    const Program& program, bool is_checked, Report& report) {
  report.matches = memory == expected;
  if (*report.matches) return fmt::print("Memory matches {}.\n\n", name);
  if (memory.size() != expected.size()) {
    return fmt::print("MISMATCH: memory has {} bytes, but {} has {}\n\n", memory.size(), name,
                      expected.size());
  }
  const auto [found, wanted] = std::ranges::mismatch(memory, expected);
  const int64_t count = std::transform_reduce(found, memory.end(), wanted, int64_t{0}, std::plus(),
                                              std::not_equal_to());
  const int64_t address = found - memory.begin();
  fmt::print(
      "MISMATCH: {} bytes differ from {}; the first, at {}, is {:#04x} and should be {:#04x}\n",
      count, name, describe_address(program, address), *found, *wanted);
  report.wrong_byte = {address, static_cast<int8_t>(*found), static_cast<int8_t>(*wanted)};
  blame_store(*report.wrong_byte, program, is_checked);
}

bool is_hang(const Finding& fault) {
  return fault.kind == FindingKind::deadlock || fault.kind == FindingKind::no_finish;
}

/// For the trace's sake.
void run_until_stuck(const Program& program, Backend& backend) {
  try {
    backend.run(program);
  } catch (const Fault& fault) {
    // The checker has told of it.
    spdlog::debug("{}", fault.what());
  }
}

}  // namespace

ExitStatus exec_command(Invocation& invocation, const ExecOptions& options) {
  Report& report = invocation.report;
  if (options.output) invocation.claim(*options.output, "-o");
  const Program program = invocation.read_program(options.program);
  const Bytes expected = options.expect ? parse_file(*options.expect, max_memory_bytes,
                                                     [](const Bytes& bytes) { return bytes; })
                                        : Bytes();
  Backend& backend = invocation.open_backend(program.config);
  if (options.output) invocation.require_values("-o");
  if (options.expect) invocation.require_values("--expect");

  if (!options.no_check) report.set(check_any(program));
  for (const Finding& warning : report.warnings) spdlog::warn("{}", warning.message);
  if (!report.faults.empty()) {
    if (invocation.options().trace && std::ranges::any_of(report.faults, is_hang)) {
      run_until_stuck(program, backend);
    }
    return wrong_result;
  }

  if (!program.layers.empty()) invocation.find_limits();
  const RunResult result = backend.run(program);
  report.statistics = result.statistics;
  report.describe(program);
  if (options.output) invocation.files.write(*options.output, result.memory);
  if (options.expect) {
    compare_memory(result.memory, expected, printable(options.expect->string()), program,
                   !options.no_check, report);
  }
  return report.matches.value_or(true) ? success : wrong_result;
}

}  // namespace vtakit::apps
