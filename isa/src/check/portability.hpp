#pragma once

#include <string_view>
#include <vector>

#include "check/ordering.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit {

/// Finds what vtakit defines, but FSIM or the OpenCL, HLS or Chisel core would run differently.
class PortabilityReview {
 public:
  PortabilityReview(const Program& program, const ValidStream& stream, const Ordering& ordering);

  /// Takes each instruction in the schedule's order, with its exact footprint and the uop buffer.
  void follow(int64_t index, const std::vector<Access>& accesses, std::span<const Uop> uops);
  /// One for each way of departing, with the first instruction that does.
  std::vector<Finding> warnings(bool reads_saved_buffers) const;

 private:
  struct Departure {
    std::string_view what;
    int64_t first = 0;
    int64_t count = 1;
  };
  struct Accumulator {
    /// Every core would store the same for it.
    bool storable = false;
    int64_t last_store = no_instruction;
  };

  /// `what` continues the sentence "instruction 7 ...", and is a literal.
  void note_if(bool departs, std::string_view what);
  void review(const Load& load);
  void review(const Store& store);
  void review(const Gemm& gemm);
  void review(const Alu& alu);
  void review(const Finish& finish);
  void review(const Unassigned& /*unassigned*/) {}
  void review_transfer(const Transfer& transfer);
  void review_loop(const LoopNest& loop);
  void review_tokens();
  void review_accumulators(const std::vector<Access>& accesses);
  bool rereads_soon(bool reads_src) const;

  const Program& program_;
  const std::vector<Instruction>& stream_;
  const Ordering& ordering_;
  std::vector<Accumulator> accumulators_;
  PerModule<int64_t> last_of_;
  std::vector<Departure> departures_;

  // Of the instruction under review.
  int64_t index_ = 0;
  std::span<const Uop> uops_;
};

}  // namespace vtakit
