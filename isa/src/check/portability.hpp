#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "check/happens_before.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit::checker {

/// Finds what vtakit defines, but FSIM or the OpenCL, HLS or Chisel core would run differently.
/// Limits and missing instructions are those of `other_cores` in the machine's description.
class PortabilityChecker {
 public:
  PortabilityChecker(const Program& program, const ValidStream& stream,
                     const HappensBefore& happens_before);

  /// Takes each instruction in the schedule's order, with its exact footprint and the uop buffer.
  void follow(int64_t index, const std::vector<Access>& accesses, std::span<const Uop> uops);
  /// One for each kind of incompatibility, with the first instruction that has it.
  std::vector<Finding> warnings(bool reads_saved_buffers) const;

 private:
  struct Incompatibility {
    std::string what;
    int64_t first = 0;
    int64_t count = 1;
  };
  struct Accumulator {
    /// Every core would store the same for it.
    bool storable = false;
    int64_t last_store = no_instruction;
  };

  /// `what` continues the sentence "instruction 7 ...".
  void note(std::string_view what);
  void note_if(bool is_incompatible, std::string_view what);
  void inspect(const Load& load);
  void inspect(const Store& store);
  void inspect(const Gemm& gemm);
  void inspect(const Alu& alu);
  void inspect(const Reduce& reduce);
  void inspect(const Finish& finish);
  void inspect(const Unassigned& /*unassigned*/) {}
  void inspect_encoding();
  void inspect_features();
  void inspect_immediate(const Alu& alu);
  void inspect_shift(const Alu& alu);
  void inspect_transfer(const Transfer& transfer);
  void inspect_loop(const LoopNest& loop);
  void inspect_tokens();
  void inspect_accumulators(const std::vector<Access>& accesses);
  /// The fewest steps from writing an accumulator to reading it, as far as any core minds.
  int64_t shortest_reread() const;

  const Program& program_;
  const std::vector<Instruction>& stream_;
  const HappensBefore& happens_before_;
  std::vector<Accumulator> accumulators_;
  /// Where each instruction begins among the slots.
  std::vector<int64_t> first_slots_;
  PerModule<int64_t> last_of_;
  std::vector<Incompatibility> incompatibilities_;

  // Of the instruction being inspected.
  int64_t index_ = 0;
  std::span<const Uop> uops_;
  /// What it writes to ACC, every core also writes to OUT.
  bool computes_ = false;
};

}  // namespace vtakit::checker
