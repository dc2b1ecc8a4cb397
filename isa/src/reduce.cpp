#include "vtakit/isa/reduce.hpp"

namespace vtakit {

ReduceStep reduce_step(const Reduce& reduce, int64_t number, std::span<const Uop> uops) {
  const int64_t count = reduce.uop_count;
  const int64_t t = number % reduce.row_steps();
  const int64_t row = number / reduce.row_steps() % reduce.rows;
  const int64_t block = number / reduce.row_steps() / reduce.rows;
  ReduceStep step{.block = block, .row = row, .in_row = t, .uop = reduce.uop_begin + t % count};
  const int64_t wgt = reduce.wgt + block * reduce.wgt_block;

  if (const Uop& uop = uops[step.uop]; t < reduce.live_row_steps() && !is_blank(uop)) {
    step.src = reduce.src + (reduce.src_per_block ? block : 0) + row * reduce.src_factors.outer +
               t / count * reduce.src_factors.inner + uop.src;
    if (!reduce.uses_window()) step.wgt = wgt + uop.wgt;
  }
  const int64_t since_first_term = t - (reduce.uses_window() ? reduce.lead : count - 1);
  if (since_first_term < 0 || since_first_term % count != 0) return step;

  step.dst = reduce.dst + block + row * reduce.dst_factors.outer +
             since_first_term / count * reduce.dst_factors.inner;
  if (reduce.uses_window() && reduce.kind != Reduce::Kind::maximum) step.wgt = wgt;
  if (reduce.reads_scale()) step.scale = reduce.scale + (reduce.scale_per_block ? block : 0);
  return step;
}

}  // namespace vtakit
