#pragma once

#include "kernels/reduce_band.hpp"
#include "vtakit/isa/instruction.hpp"
#include "vtakit/isa/output_stage.hpp"

namespace vtakit::kernels {

/// The buffers as bare pointers. Kernels are compiled for wider instruction sets than the rest,
/// so they must share no inline library code with it: the linker might keep their copy.
struct KernelBuffers {
  const Uop* uop;
  const uint8_t* packed_inp;
  const uint8_t* packed_wgt;
  int32_t* acc;
  int8_t* out;
  int64_t lanes;
};

/// A GEMM, reordered. It works on squares of a tile, which are as wide as a vector.
struct GemmPlan {
  /// Strides count lanes of ACC, and bytes of the packed buffers.
  struct Loop {
    int64_t count = 1;
    int64_t dst = 0;
    int64_t src = 0;
    int64_t wgt = 0;
  };
  /// Where some inputs lie, and their square of weights for each vector of a Sum.
  struct Term {
    int32_t src;
    int32_t wgt[2];
  };
  /// All that is added to one vector of ACC, or to two that read the same inputs.
  struct Sum {
    int32_t dst[2];
    int32_t first_term;
    int32_t end_term;
  };
  struct Sums {
    const Sum* first = nullptr;
    const Sum* end = nullptr;
  };

  Loop outer;
  Loop inner;
  /// Stays on the same weights.
  Loop pixels;
  /// Only for `Kernels::winograd`: three turns that stay on a sum, each a pixel further in INP.
  Loop taps;
  /// Over the rows of an entry, and over the pairs of vectors in a row.
  Loop batch;
  Loop parts;
  Sums singles;
  Sums pairs;
  const Term* terms = nullptr;
};

/// The fast paths for one instruction set. They take any block that is a multiple of `width`.
struct Kernels {
  /// The lanes of a vector.
  int64_t width;
  /// Inputs, weights and scales are converted as they load, into the form that the kernels want.
  int64_t packed_input_bytes;
  int64_t packed_square_bytes;
  /// For a vector of channels.
  int64_t packed_scales_bytes;
  void (*pack_inputs)(const int8_t* values, int64_t count, uint8_t* packed);
  /// Unless `row_sums` is null, it gets the sum of each output's weights.
  void (*pack_tiles)(const int8_t* tiles, int64_t count, int64_t block, uint8_t* packed,
                     int32_t* row_sums);
  void (*pack_scales)(const ChannelScale* channels, int64_t count, uint8_t* packed);
  void (*sign_extend)(const int8_t* values, int64_t count, int32_t* extended);
  void (*gemm)(const KernelBuffers& buffers, const GemmPlan& plan);
  /// Takes the plans that have taps. Null where it would gain nothing.
  void (*winograd)(const KernelBuffers& buffers, const GemmPlan& plan);
  void (*reset)(const KernelBuffers& buffers, const LoopNest& loop);
  void (*alu)(const KernelBuffers& buffers, const Alu& alu);
  void (*matrix)(const Band& band, const MatrixOperands& operands);
  void (*window)(const Band& band, const WindowOperands& operands);
};

const Kernels& portable_kernels(int64_t block);
const Kernels& avx2_kernels();
const Kernels& avx512_vnni_kernels();

}  // namespace vtakit::kernels
