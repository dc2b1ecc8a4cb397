#pragma once

#include "kernels/reduce_terms.hpp"
#include "vtakit/isa/output_stage.hpp"

namespace vtakit::kernels {

/// Runs a band of a REDUCE, a strip at a time: first its terms, then ACC and the output stage.
/// kernel_table.hpp describes `Isa`.
template <class Isa>
class ReduceLoops {
  using Scales = typename Isa::Scales;
  using Vector = typename Isa::Vector;

 public:
  // NOLINTNEXTLINE(readability-non-const-parameter): it is written through the cast.
  static void pack_scales(const ChannelScale* channels, int64_t count, uint8_t* packed) {
    for (int64_t i = 0; i < count / Isa::width; ++i) {
      reinterpret_cast<Scales*>(packed)[i].set(channels + i * Isa::width);
    }
  }

  static void matrix(const Band& band, const MatrixOperands& operands) {
    run<MatrixTerms>(band, operands);
  }

  static void window(const Band& band, const WindowOperands& operands) {
    if (band.reduce->kind == Reduce::Kind::maximum) return run<LargestTerms>(band, operands);
    run<WeightedTerms>(band, operands);
  }

 private:
  template <template <class, int> class Terms, class Operands>
  static void run(const Band& band, const Operands& operands) {
    const auto zero_point = static_cast<int32_t>(band.reduce->zero_point);
    if (band.vectors == 2) return run_strips(band, Terms<Isa, 2>(operands, zero_point));
    run_strips(band, Terms<Isa, 1>(operands, zero_point));
  }

  template <class Terms>
  static void run_strips(const Band& band, const Terms& kind) {
    // Strips of nearly one size, since a short one would wait for its own sums.
    const int64_t strips = (band.pixels.count + Isa::max_pixels - 1) / Isa::max_pixels;
    const int64_t shortest = band.pixels.count / strips;
    const int64_t longer = band.pixels.count % strips;
    Vector terms[2 * Isa::max_pixels];
    for (int64_t line = 0; line < band.lines.count; ++line) {
      int64_t dst = line * band.lines.dst;
      int64_t src = line * band.lines.src;
      for (int64_t strip = 0; strip < strips; ++strip) {
        const int64_t size = shortest + (strip < longer);
        make_terms(kind, size, src, band.pixels.src, terms);
        write_strip(band, dst, size, terms);
        dst += size * band.pixels.dst;
        src += size * band.pixels.src;
      }
    }
  }

  template <int Pixels = Isa::max_pixels, class Terms>
  static void make_terms(const Terms& kind, int64_t size, int64_t src, int64_t stride,
                         Vector* terms) {
    if constexpr (Pixels > 1) {
      if (size < Pixels) return make_terms<Pixels - 1>(kind, size, src, stride, terms);
    }
    kind.template make<Pixels>(src, stride, terms);
  }

  [[gnu::flatten, gnu::noinline]] static void write_strip(const Band& band, int64_t dst,
                                                          int64_t size, Vector* terms) {
    const Reduce& reduce = *band.reduce;
    if (reduce.wide) {
      for (int64_t i = 0; i < size * band.vectors; ++i) {
        terms[i] = apply<Isa, AluOp::mul>(terms[i], Isa::splat(1 << 16));
      }
    }
    if (reduce.clear) {
      write_with(band, dst, size, terms, [](const int32_t*, const Vector& term) { return term; });
    } else if (reduce.kind == Reduce::Kind::maximum) {
      write_with(band, dst, size, terms, Combine<AluOp::max>());
    } else if (reduce.kind == Reduce::Kind::product) {
      write_with(band, dst, size, terms, Combine<AluOp::mul>());
    } else {
      write_with(band, dst, size, terms, Combine<AluOp::add>());
    }
  }

  template <AluOp Op>
  struct Combine {
    Vector operator()(const int32_t* acc, const Vector& term) const {
      return apply<Isa, Op>(Isa::load(acc), term);
    }
  };

  template <class Combination>
  static void write_with(const Band& band, int64_t dst, int64_t size, const Vector* terms,
                         Combination combine) {
    const Reduce::Result result = band.reduce->result;
    const int64_t stride = band.pixels.dst;
    const int vectors = band.vectors;
    for (int vector = 0; vector < vectors; ++vector) {
      int32_t* const acc = band.acc[vector] + dst;
      int8_t* const out = band.out[vector] + dst;
      const auto* const scales = reinterpret_cast<const Scales*>(band.packed_scales[vector]);
      const auto for_each_sum = [&](auto write) {
        for (int64_t pixel = 0; pixel < size; ++pixel) {
          write(pixel * stride, combine(acc + pixel * stride, terms[pixel * vectors + vector]));
        }
      };
      switch (result) {
        case Reduce::Result::sum:
          for_each_sum([&](int64_t lane, const Vector& sum) { Isa::store(acc + lane, sum); });
          break;
        case Reduce::Result::scaled:
          for_each_sum([&](int64_t lane, const Vector& sum) {
            Isa::store(acc + lane, scales->scaled(sum));
          });
          break;
        case Reduce::Result::byte:
        case Reduce::Result::table:
          for_each_sum([&](int64_t lane, const Vector& sum) {
            Isa::store(acc + lane, sum);
            Isa::store_bytes(out + lane, scales->byte(sum));
            if (result == Reduce::Result::table) look_up(band.table, out + lane);
          });
      }
    }
  }

  static void look_up(const int8_t* table, int8_t* bytes) {
    for (int i = 0; i < Isa::width; ++i) bytes[i] = table[static_cast<uint8_t>(bytes[i])];
  }
};

}  // namespace vtakit::kernels
