#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit {

enum class FindingKind : uint8_t {
  illegal_instruction,
  buffer_range,
  dram_range,
  deadlock,
  no_finish,
  race,
  undefined_read,
  early_finish,
  leftover_token,
  not_portable
};

std::string_view name_of(FindingKind kind);

/// Something wrong with a program. The message has the kind, and each instruction's index and
/// disassembly.
struct Finding {
  FindingKind kind = FindingKind::illegal_instruction;
  std::vector<int64_t> instructions;
  std::string message;
};

/// A finding that stops a run.
class Fault : public Error {
 public:
  explicit Fault(Finding finding) : Error(finding.message), finding_(std::move(finding)) {}

  const Finding& finding() const { return finding_; }

 private:
  Finding finding_;
};

/// An instruction with its place in the stream.
struct NumberedInstruction {
  int64_t index = 0;
  Instruction instruction;
};

/// `problem` continues the sentence "instruction 7 ...".
Finding finding_at(FindingKind kind, const NumberedInstruction& culprit, std::string_view problem);

/// An instruction that cannot go on.
struct Stall {
  enum class Cause : uint8_t { no_token, token_queue_full, instruction_queue_full };

  NumberedInstruction stalled;
  Cause cause = Cause::no_token;
  TokenQueue queue{};

  /// The one that holds it.
  Module module() const;
};

/// As in `a token from store`.
std::string awaited_by(const Stall& stall);
Finding deadlock_finding(std::span<const Stall> stalls);
Finding no_finish_finding(const std::optional<NumberedInstruction>& last);

}  // namespace vtakit
