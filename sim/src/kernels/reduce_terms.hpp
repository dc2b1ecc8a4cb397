#pragma once

// The kinds of REDUCE. Each makes the terms of a strip: a few pixels, `stride` lanes of INP apart,
// whose sums stay in registers. None is inlined, so that the loops around take none of those.

#include "kernels/gemm_loops.hpp"
#include "kernels/reduce_band.hpp"

namespace vtakit::kernels {

/// Σ (x - z) w is Σ x w - z Σ w, so the zero point only decides where a sum starts.
template <class Isa, int Vectors>
class MatrixTerms {
  using Input = typename Isa::Input;
  using Square = typename GemmLoops<Isa>::Square;
  using Sums = typename Isa::Sums;
  using Vector = typename Isa::Vector;

 public:
  MatrixTerms(const MatrixOperands& operands, int32_t zero_point) : operands_(operands) {
    const int32_t offset = zero_point + Isa::input_offset;
    Vector totals[Vectors] = {};
    for (const Uop* uop = operands.first; offset != 0 && uop != operands.end; ++uop) {
      if (uop->dst != 0) continue;  // Blank.
      unrolled<1, Vectors>([&](int /*pixel*/, int vector) {
        const Vector row_sums = Isa::load(operands.row_sums[vector] + uop->wgt * operands.block);
        totals[vector] = apply<Isa, AluOp::add>(totals[vector], row_sums);
      });
    }
    unrolled<1, Vectors>([&](int /*pixel*/, int vector) {
      starts_[vector] = Sums(apply<Isa, AluOp::mul>(totals[vector], Isa::splat(-offset)));
    });
  }

  template <int Pixels>
  [[gnu::flatten, gnu::noinline]] void make(int64_t src, int64_t stride, Vector* terms) const {
    const uint8_t* const first_pixel = operands_.packed_inp + src * sizeof(Input);
    const int64_t row_bytes = operands_.block * sizeof(Input);
    const int64_t stride_bytes = stride * sizeof(Input);
    Sums sums[Pixels][Vectors];
    unrolled<Pixels, Vectors>(
        [&](int pixel, int vector) { sums[pixel][vector] = starts_[vector]; });
    for (const Uop* uop = operands_.first; uop != operands_.end; ++uop) {
      if (uop->dst != 0) continue;  // Blank.
      const Square* squares[Vectors];
      unrolled<1, Vectors>([&](int /*pixel*/, int vector) {
        squares[vector] = reinterpret_cast<const Square*>(operands_.packed_wgt[vector] +
                                                          uop->wgt * operands_.tile_bytes);
      });
      const uint8_t* inputs = first_pixel + uop->src * operands_.entry_bytes;
      const uint8_t* const end = inputs + row_bytes;
      do {
        GemmLoops<Isa>::multiply_square(sums, inputs, stride_bytes, squares);
        unrolled<1, Vectors>([&](int /*pixel*/, int vector) { ++squares[vector]; });
      } while (inputs != end);
    }
    unrolled<Pixels, Vectors>([&](int pixel, int vector) {
      terms[pixel * Vectors + vector] = Vector(sums[pixel][vector]);
    });
  }

 private:
  MatrixOperands operands_;
  Sums starts_[Vectors];
};

/// WINDOW and PRODUCT. The zero point is as in MatrixTerms.
template <class Isa, int Vectors>
class WeightedTerms {
  using Vector = typename Isa::Vector;

 public:
  WeightedTerms(const WindowOperands& operands, int32_t zero_point) : operands_(operands) {
    for (int vector = 0; vector < Vectors; ++vector) {
      Vector total = Isa::splat(0);
      for (const Tap* tap = operands.first; tap != operands.end; ++tap) {
        total = apply<Isa, AluOp::add>(total, weights_of(*tap, vector));
      }
      starts_[vector] = apply<Isa, AluOp::mul>(total, Isa::splat(-zero_point));
    }
  }

  template <int Pixels>
  [[gnu::flatten, gnu::noinline]] void make(int64_t src, int64_t stride, Vector* terms) const {
    Vector sums[Pixels][Vectors];
    unrolled<Pixels, Vectors>(
        [&](int pixel, int vector) { sums[pixel][vector] = starts_[vector]; });
    for (const Tap* tap = operands_.first; tap != operands_.end; ++tap) {
      const int8_t* const inputs = opaque(operands_.inp + src + tap->src);
      unrolled<Pixels, Vectors>([&](int pixel, int vector) {
        const Vector input = Isa::load_bytes(inputs + pixel * stride + vector * Isa::width);
        sums[pixel][vector] = apply<Isa, AluOp::add>(
            sums[pixel][vector], apply<Isa, AluOp::mul>(input, weights_of(*tap, vector)));
      });
    }
    unrolled<Pixels, Vectors>(
        [&](int pixel, int vector) { terms[pixel * Vectors + vector] = sums[pixel][vector]; });
  }

 private:
  Vector weights_of(const Tap& tap, int vector) const {
    return Isa::load_bytes(operands_.weights + tap.weights + operands_.channel +
                           vector * Isa::width);
  }

  WindowOperands operands_;
  Vector starts_[Vectors];
};

/// MAXIMUM. The zero point is taken off last, so until then a blank counts as that.
template <class Isa, int Vectors>
class LargestTerms {
  using Vector = typename Isa::Vector;

 public:
  LargestTerms(const WindowOperands& operands, int32_t zero_point)
      : operands_(operands), zero_point_(zero_point) {}

  template <int Pixels>
  [[gnu::flatten, gnu::noinline]] void make(int64_t src, int64_t stride, Vector* terms) const {
    const Vector start = Isa::splat(operands_.has_blanks ? zero_point_ : INT8_MIN);
    Vector largest[Pixels][Vectors];
    unrolled<Pixels, Vectors>([&](int pixel, int vector) { largest[pixel][vector] = start; });
    for (const Tap* tap = operands_.first; tap != operands_.end; ++tap) {
      const int8_t* const inputs = opaque(operands_.inp + src + tap->src);
      unrolled<Pixels, Vectors>([&](int pixel, int vector) {
        const Vector input = Isa::load_bytes(inputs + pixel * stride + vector * Isa::width);
        largest[pixel][vector] = apply<Isa, AluOp::max>(largest[pixel][vector], input);
      });
    }
    const Vector offset = Isa::splat(-zero_point_);
    unrolled<Pixels, Vectors>([&](int pixel, int vector) {
      terms[pixel * Vectors + vector] = apply<Isa, AluOp::add>(largest[pixel][vector], offset);
    });
  }

 private:
  WindowOperands operands_;
  int32_t zero_point_;
};

}  // namespace vtakit::kernels
