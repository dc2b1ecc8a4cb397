#pragma once

#include <span>
#include <vector>

#include "vtakit/isa/fault.hpp"
#include "vtakit/isa/program.hpp"
#include "vtakit/isa/schedule.hpp"

namespace vtakit {

/// As in `MUL`, if a core with these features cannot run the operation; otherwise empty.
std::string_view missing_feature(const Operation& operation, const Features& features);
/// Whether only the core of ISA=vtax can run it.
bool needs_extended_core(const Operation& operation);
/// Whether nothing can be missing.
bool has_every_feature(const Features& features);

/// Throws an illegal-instruction Fault for a code that is not assigned, or that the core lacks.
void check_legal(const NumberedInstruction& numbered, const Config& config);

/// Throws a buffer-range or dram-range Fault, given the contents of the uop buffer.
void check_ranges(const NumberedInstruction& numbered, const Config& config,
                  std::span<const Uop> uops, int64_t memory_bytes);

/// A decoded stream that is known to come to an end, unless its schedule has a fault.
struct ValidStream {
  std::vector<Instruction> instructions;
  Schedule schedule;
  /// It loads uops that it stored, and what those address is unchecked.
  bool computes_uops = false;
};

/// Finds, without tensor arithmetic, the faults that would hang or crash a machine, and throws
/// the first. Uops that the program computes itself, or finds on a device, can be checked only as
/// it runs.
ValidStream validate(const Program& program);
/// The same, but it leaves a deadlock or a missing FINISH in the schedule, for a run that shows it.
ValidStream validate_instructions(const Program& program);

/// What is legal but probably not meant.
std::vector<Finding> find_warnings(const ValidStream& stream);

}  // namespace vtakit
