#pragma once

#include "kernels/alu_lanes.hpp"
#include "kernels/kernels.hpp"
#include "kernels/unrolling.hpp"

namespace vtakit::kernels {

/// Where a GEMM's loops stand in each buffer. kernel_table.hpp describes `Isa`.
template <class Isa>
struct GemmPlace {
  int32_t* acc;
  int8_t* out;
  const uint8_t* inp;
  const uint8_t* wgt;

  static GemmPlace start_of(const KernelBuffers& buffers) {
    return {buffers.acc, buffers.out, buffers.packed_inp, buffers.packed_wgt};
  }

  GemmPlace moved(const GemmPlan::Loop& loop, int64_t turns) const {
    return {acc + turns * loop.dst, out + turns * loop.dst, inp + turns * loop.src,
            wgt + turns * loop.wgt};
  }

  /// Adds vectors to ACC from `lane` on, `apart` lanes from each other, and writes OUT there.
  template <int Vectors>
  void accumulate(int64_t lane, const typename Isa::Sums (&sums)[Vectors], int64_t apart) const {
    typename Isa::Vector results[Vectors];
    unrolled<1, Vectors>([&](int /*pixel*/, int vector) {
      int32_t* const lanes = acc + lane + vector * apart;
      results[vector] =
          apply<Isa, AluOp::add>(Isa::load(lanes), typename Isa::Vector(sums[vector]));
      Isa::store(lanes, results[vector]);
    });
    store_low_bytes<Isa>(out + lane, results, apart);
  }
};

}  // namespace vtakit::kernels
