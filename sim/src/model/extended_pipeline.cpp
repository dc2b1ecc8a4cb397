#include "model/extended_pipeline.hpp"

#include <algorithm>

#include "vtakit/isa/extended_timing.hpp"

namespace vtakit::model {

// ACC has one read port, so reading src takes a cycle of its own.
int64_t ExtendedPipeline::step_cycles(const Alu& alu, std::span<const Uop> uop_buffer) {
  if (!extended_timing::writes_late(alu.op)) return alu.steps() * (alu.use_imm ? 1 : 2);
  const auto uops = uop_buffer.subspan(alu.uop_begin, alu.uop_end - alu.uop_begin);
  for (int64_t outer = 0; outer < alu.iter_out; ++outer) {
    for (int64_t inner = 0; inner < alu.iter_in; ++inner) {
      for (const Uop& uop : uops) {
        if (!alu.use_imm) read(uop.src + outer * alu.src.outer + inner * alu.src.inner);
        update(uop.dst + outer * alu.dst.outer + inner * alu.dst.inner, 1);
      }
    }
  }
  return drain();
}

int64_t ExtendedPipeline::step_cycles(const Reduce& reduce) {
  if (!extended_timing::writes_late(reduce)) return reduce.steps();
  // With a window, only the last step of a column touches its entry.
  const int64_t holding_steps = reduce.uses_window() ? 1 : reduce.uop_count;
  const int64_t first_column_steps = reduce.uses_window() ? reduce.lead + 1 : reduce.uop_count;
  for (int64_t block = 0; block < reduce.blocks; ++block) {
    for (int64_t row = 0; row < reduce.rows; ++row) {
      const int64_t first = reduce.dst + block + row * reduce.dst_factors.outer;
      for (int64_t column = 0; column < reduce.columns; ++column) {
        cycle_ += (column == 0 ? first_column_steps : reduce.uop_count) - holding_steps;
        update(first + column * reduce.dst_factors.inner, holding_steps);
      }
    }
  }
  return drain();
}

void ExtendedPipeline::read(int64_t entry) { cycle_ = std::max(cycle_, free_from_[entry]) + 1; }

void ExtendedPipeline::update(int64_t entry, int64_t steps) {
  read(entry);
  cycle_ += steps - 1;
  free_from_[entry] = cycle_ - 1 + extended_timing::reuse_cycles;
}

int64_t ExtendedPipeline::drain() {
  const int64_t cycles = cycle_ - drained_at_;
  drained_at_ = cycle_ += extended_timing::drain_cycles;
  return cycles;
}

}  // namespace vtakit::model
