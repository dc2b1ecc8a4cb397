#pragma once

#include "kernels/alu_lanes.hpp"
#include "kernels/kernels.hpp"

namespace vtakit::kernels {

/// The kernels that work lane by lane. kernel_table.hpp describes `Isa`.
template <class Isa>
class AluLoops {
 public:
  static void sign_extend(const int8_t* values, int64_t count, int32_t* extended) {
    for (int64_t i = 0; i < count; i += width) {
      Isa::store(extended + i, Isa::load_bytes(values + i));
    }
  }

  static void reset(const KernelBuffers& buffers, const LoopNest& loop) {
    run(buffers, loop, true, [](const int32_t*, const int32_t*) { return Isa::splat(0); });
  }

  /// Every code of the field has a case, so a new row of the table needs none. Through a chain of
  /// tests or a table of functions, GCC spills in the inner loops, which costs up to a third.
  static void alu(const KernelBuffers& buffers, const Alu& alu) {
    static_assert(alu_opcode_bits == 3);
    // NOLINTNEXTLINE(bugprone-switch-missing-default-case)
    switch (static_cast<int>(alu.op)) {
      case 0: return alu_with<AluOp{0}>(buffers, alu);
      case 1: return alu_with<AluOp{1}>(buffers, alu);
      case 2: return alu_with<AluOp{2}>(buffers, alu);
      case 3: return alu_with<AluOp{3}>(buffers, alu);
      case 4: return alu_with<AluOp{4}>(buffers, alu);
      case 5: return alu_with<AluOp{5}>(buffers, alu);
      case 6: return alu_with<AluOp{6}>(buffers, alu);
      case 7: return alu_with<AluOp{7}>(buffers, alu);
    }
  }

 private:
  static constexpr int64_t width = Isa::width;
  static constexpr int64_t lookahead = 12;

  /// Steps at even strides, all counted in lanes.
  struct Pass {
    int64_t count;
    int64_t dst_stride;
    int64_t src_stride;
    int64_t lanes;
    int64_t dst = 0;
    int64_t src = 0;
  };

  template <AluOp Op>
  static void alu_with(const KernelBuffers& buffers, const Alu& alu) {
    if constexpr (is_assigned(Op)) {
      if (alu.use_imm) {
        run(buffers, alu, true, [immediate = int32_t{alu.imm}](const int32_t* dst, const int32_t*) {
          return apply<Isa, Op>(Isa::load(dst), Isa::splat(immediate));
        });
      } else {
        run(buffers, alu, false, [](const int32_t* dst, const int32_t* src) {
          return apply<Isa, Op>(Isa::load(dst), Isa::load(src));
        });
      }
    }
  }

  /// Cuts the nest into passes that are as long as its order allows. Steps that ignore src all do
  /// the same to their entry, and so can be taken in any order.
  template <class Result>
  [[gnu::flatten]] static void run(KernelBuffers buffers, LoopNest loop, bool ignores_src,
                                   Result result) {
    const int64_t lanes = buffers.lanes;
    const int64_t src_lanes = ignores_src ? 0 : lanes;
    if (loop.iter_in == 1 || (ignores_src && loop.iter_in < loop.iter_out)) loop = swapped(loop);
    if (ignores_src && loop.dst.inner == loop.iter_out * loop.dst.outer) {
      // Interleaved rows make one pass, which goes through the cache in order.
      loop.iter_in *= loop.iter_out;
      loop.iter_out = 1;
      loop.dst.inner = loop.dst.outer;
    }
    const bool whole_rows = ignores_src || loop.uop_end - loop.uop_begin == 1;
    Pass pass{whole_rows ? loop.iter_in : 1, loop.dst.inner * lanes, loop.src.inner * src_lanes,
              lanes};
    for (int64_t outer = 0; outer < loop.iter_out; ++outer) {
      for (int64_t inner = 0; inner < loop.iter_in; inner += pass.count) {
        const int64_t dst = outer * loop.dst.outer + inner * loop.dst.inner;
        const int64_t src = outer * loop.src.outer + inner * loop.src.inner;
        for (int64_t index = loop.uop_begin; index < loop.uop_end; ++index) {
          pass.dst = (dst + buffers.uop[index].dst) * lanes;
          pass.src = (src + buffers.uop[index].src) * src_lanes;
          lanes == width ? run_pass<1>(buffers, pass, result) : run_pass<2>(buffers, pass, result);
        }
      }
    }
  }

  /// Lanes never meet, so each few Vectors of them can run the whole pass by themselves.
  template <int Vectors, class Result>
  static void run_pass(const KernelBuffers& buffers, const Pass& pass, Result result) {
    for (int64_t first = 0; first < pass.lanes; first += Vectors * width) {
      for (int64_t step = 0; step < pass.count; ++step) {
        const int64_t dst = pass.dst + step * pass.dst_stride + first;
        const int64_t src = pass.src + step * pass.src_stride + first;
        // Stores to two buffers in turn would each wait for their line.
        __builtin_prefetch(buffers.acc + dst + lookahead * pass.dst_stride);
        __builtin_prefetch(buffers.out + dst + lookahead * pass.dst_stride);
        typename Isa::Vector vectors[Vectors];
        for (int64_t part = 0; part < Vectors; ++part) {
          vectors[part] =
              result(buffers.acc + dst + part * width, buffers.acc + src + part * width);
          Isa::store(buffers.acc + dst + part * width, vectors[part]);
        }
        store_low_bytes<Isa>(buffers.out + dst, vectors);
      }
    }
  }

  static LoopNest swapped(const LoopNest& loop) {
    return {.uop_begin = loop.uop_begin,
            .uop_end = loop.uop_end,
            .iter_out = loop.iter_in,
            .iter_in = loop.iter_out,
            .dst = {loop.dst.inner, loop.dst.outer},
            .src = {loop.src.inner, loop.src.outer}};
  }
};

}  // namespace vtakit::kernels
