#include "model/pipelines.hpp"

namespace vtakit::model {
namespace {

/// How often src differs from that of the step before; the first step counts.
int64_t source_changes(const Alu& alu, std::span<const Uop> uops) {
  int64_t within_uops = 0;
  for (std::size_t i = 1; i < uops.size(); ++i) within_uops += uops[i].src != uops[i - 1].src;
  const int64_t span = uops.back().src - uops.front().src;
  const bool across_inner = alu.src.inner != span;
  const bool across_outer = alu.src.outer != span + (alu.iter_in - 1) * alu.src.inner;
  return 1 + alu.iter_out * (alu.iter_in * within_uops + (alu.iter_in - 1) * across_inner) +
         (alu.iter_out - 1) * across_outer;
}

}  // namespace

int64_t pipeline_cycles(const Gemm& gemm, const Timing& timing) {
  return gemm.steps() + timing.gemm_drain_cycles;
}

// ACC has one read port, so reading a new src takes a cycle of its own.
int64_t pipeline_cycles(const Alu& alu, std::span<const Uop> uop_buffer, const Timing& timing) {
  const auto uops = uop_buffer.subspan(alu.uop_begin, alu.uop_end - alu.uop_begin);
  return alu.steps() + (alu.use_imm ? 0 : source_changes(alu, uops)) + timing.alu_drain_cycles;
}

}  // namespace vtakit::model
