// An ALU step takes a second cycle if its src is not that of the step before, or if it reads the
// entry that the step before writes. So only neighbours matter, and they are of few kinds: a uop
// and the next; the last uop and the first, across the inner loop; the same, across the outer loop.
// All pairs of a kind lie equally far apart, which spares us the walk through the loops. With two
// uops and 3 x 4 iterations, there are 12, 9 and 2 such pairs.

#include "model/pipelines.hpp"

namespace vtakit::model {
namespace {

/// An ALU step's entries, or the distance between two steps'.
struct Entries {
  int64_t dst;
  int64_t src;
};

/// The pairs of a kind. The first of each is at `first` in the first of so many iterations.
struct Neighbours {
  Entries first;
  Entries distance;
  int64_t iter_out;
  int64_t iter_in;
};

/// In how many of the pairs the first step has the same entry as dst and as src.
int64_t overwritten_sources(const Alu& alu, const Neighbours& pairs) {
  const int64_t closing = alu.src.inner - alu.dst.inner;
  int64_t count = 0;
  for (int64_t outer = 0; outer < pairs.iter_out; ++outer) {
    const int64_t gap = pairs.first.dst - pairs.first.src + outer * (alu.dst.outer - alu.src.outer);
    if (closing == 0) {
      count += gap == 0 ? pairs.iter_in : 0;
    } else if (gap % closing == 0) {
      count += gap / closing >= 0 && gap / closing < pairs.iter_in;
    }
  }
  return count;
}

int64_t second_cycles(const Alu& alu, const Neighbours& pairs) {
  const bool has_new_source = !alu.use_imm && pairs.distance.src != 0;
  if (has_new_source || pairs.distance.dst == 0) return pairs.iter_out * pairs.iter_in;
  return alu.use_imm ? 0 : overwritten_sources(alu, pairs);
}

int64_t second_cycles(const Alu& alu, std::span<const Uop> uops) {
  const auto entries_of = [](const Uop& uop) { return Entries{uop.dst, uop.src}; };
  const auto between = [](Entries from, Entries to) {
    return Entries{to.dst - from.dst, to.src - from.src};
  };
  // The first step has no source to keep.
  int64_t cycles = alu.use_imm ? 0 : 1;
  for (std::size_t i = 1; i < uops.size(); ++i) {
    const Entries from = entries_of(uops[i - 1]);
    cycles +=
        second_cycles(alu, {from, between(from, entries_of(uops[i])), alu.iter_out, alu.iter_in});
  }
  const Entries first = entries_of(uops.front());
  const Entries last = entries_of(uops.back());
  const Entries next_inner{first.dst + alu.dst.inner, first.src + alu.src.inner};
  cycles += second_cycles(alu, {last, between(last, next_inner), alu.iter_out, alu.iter_in - 1});
  const Entries end_of_inner{last.dst + (alu.iter_in - 1) * alu.dst.inner,
                             last.src + (alu.iter_in - 1) * alu.src.inner};
  const Entries next_outer{first.dst + alu.dst.outer, first.src + alu.src.outer};
  return cycles +
         second_cycles(alu, {end_of_inner, between(end_of_inner, next_outer), alu.iter_out - 1, 1});
}

}  // namespace

int64_t pipeline_cycles(const Gemm& gemm, const Timing& timing) {
  return gemm.steps() + timing.gemm_drain_cycles;
}

int64_t pipeline_cycles(const Alu& alu, std::span<const Uop> uop_buffer, const Timing& timing) {
  const auto uops = uop_buffer.subspan(alu.uop_begin, alu.uop_end - alu.uop_begin);
  return alu.steps() + second_cycles(alu, uops) + timing.alu_drain_cycles;
}

}  // namespace vtakit::model
