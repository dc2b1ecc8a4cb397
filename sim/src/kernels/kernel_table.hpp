#pragma once

// The kernels are written once, over an instruction set `Isa`, which provides:
//
//   Vector, width             int32 lanes, and how many
//   load, store, splat        Vectors from and to ACC
//   load_bytes, store_bytes   the same, sign-extending from and truncating to int8
//   store_bytes(to, a, b)     optional: a quicker way for two neighbours
//   apply(AluTag<Op>, a, b)   optional: a quicker way to do an ALU operation
//   Input, input_offset       the type that inputs are converted to, and what is added to each
//   Weights, group            those of `width` outputs for `group` neighbouring inputs
//   pack(rows, stride, to)    makes width / group Weights from a square of width x width
//   Sums                      a Vector while it accumulates
//   multiply_add(sums, inputs, weights)
//   max_pixels                how many pairs of Sums fit in the registers
//   Shorts, Lanes, is_zero    optional, for Winograd's filtering: a Vector as int16 and as int32
//   Scales                    the output stage of `width` channels: set, scaled and byte

#include "kernels/alu_loops.hpp"
#include "kernels/gemm_loops.hpp"
#include "kernels/reduce_loops.hpp"
#include "kernels/winograd_loops.hpp"

namespace vtakit::kernels {

template <class Isa>
inline constexpr Kernels kernel_table{
    .width = Isa::width,
    .packed_input_bytes = sizeof(typename Isa::Input),
    .packed_square_bytes = sizeof(typename GemmLoops<Isa>::Square),
    .packed_scales_bytes = sizeof(typename Isa::Scales),
    .pack_inputs = GemmLoops<Isa>::pack_inputs,
    .pack_tiles = GemmLoops<Isa>::pack_tiles,
    .pack_scales = ReduceLoops<Isa>::pack_scales,
    .sign_extend = AluLoops<Isa>::sign_extend,
    .gemm = GemmLoops<Isa>::gemm,
    .winograd =
        [] {
          if constexpr (requires { typename Isa::Shorts; }) {
            return WinogradLoops<Isa>::gemm;
          } else {
            return nullptr;
          }
        }(),
    .reset = AluLoops<Isa>::reset,
    .alu = AluLoops<Isa>::alu,
    .matrix = ReduceLoops<Isa>::matrix,
    .window = ReduceLoops<Isa>::window,
};

}  // namespace vtakit::kernels
