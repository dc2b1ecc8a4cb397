#pragma once

// How long compute's loops take on vtax, where one pipeline runs REDUCE, GEMM and ALU. All else is
// as in Timing.

#include "vtakit/isa/instruction.hpp"

namespace vtakit::extended_timing {

/// What an instruction takes beside its steps: one cycle for its tokens, and one to be decoded.
inline constexpr int64_t issue_cycles = 2;
/// From an instruction's last step to its retirement. If it overlaps, a REDUCE may go on meanwhile.
inline constexpr int64_t drain_cycles = 14;
/// From the step that ends an entry which is written late, to the first that may begin it again.
inline constexpr int64_t reuse_cycles = 10;

/// Whether results reach ACC from the end of the pipeline, where they cannot be forwarded.
constexpr bool writes_late(const Reduce& reduce) {
  return reduce.kind == Reduce::Kind::product || reduce.result == Reduce::Result::scaled;
}
constexpr bool writes_late(AluOp op) { return op == AluOp::mul || op == AluOp::shr; }

/// Whether the module is free for the next REDUCE once this one has made its last step.
constexpr bool overlaps(const Reduce& reduce) { return !writes_late(reduce); }

}  // namespace vtakit::extended_timing
