#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/kernels.hpp"

namespace vtakit::kernels {

/// Reorders a GEMM so that sums and weights can stay in registers. That is always safe: its steps
/// only add, and read nothing else that they write.
class GemmPlanner {
 public:
  GemmPlanner(const Config& config, const Kernels& kernels);

  int64_t packed_tile_bytes() const { return tile_bytes_; }
  /// The plan is good until the next call.
  GemmPlan plan(const Gemm& gemm, std::span<const Uop> uop_buffer);

 private:
  /// A list of uops, and a loop that stays on their accumulators, as the sums that they make.
  struct Analysis {
    std::vector<Uop> uops;
    GemmPlan::Loop depth;
    std::vector<GemmPlan::Term> terms;
    std::vector<GemmPlan::Sum> singles;
    std::vector<GemmPlan::Sum> pairs;
  };

  void group_by_dst(Analysis& analysis);
  void append_terms(Analysis& analysis, const Uop& uop) const;
  void pair_by_inputs(Analysis& analysis);

  const Kernels& kernels_;
  /// The vectors in a row of an entry.
  int64_t parts_;
  int64_t lanes_;
  int64_t input_bytes_;
  int64_t tile_bytes_;
  /// Programs use a few lists again and again. The size is a prime, to spread them.
  std::array<Analysis, 127> recent_;
  /// Chains of the uops that share a dst: the first for each ACC entry, and the next for each uop.
  std::vector<int32_t> first_;
  std::vector<int32_t> next_;
  /// For each INP entry, a sum that starts there and has no partner yet.
  std::vector<int32_t> unpaired_;
};

}  // namespace vtakit::kernels
