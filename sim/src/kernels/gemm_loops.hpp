#pragma once

#include "kernels/gemm_place.hpp"

namespace vtakit::kernels {

/// GEMM, and the packing of its operands. kernel_table.hpp describes `Isa`.
template <class Isa>
class GemmLoops {
  using Input = typename Isa::Input;
  using Sums = typename Isa::Sums;
  using Place = GemmPlace<Isa>;
  static constexpr int64_t width = Isa::width;
  static constexpr int64_t groups = width / Isa::group;
  static constexpr bool corrects = Isa::input_offset != 0;

 public:
  /// A packed tile is these, row by row. If inputs are offset, a last element makes up for that.
  using Square = typename Isa::Weights[groups + corrects];

  static void pack_inputs(const int8_t* values, int64_t count, uint8_t* packed) {
    for (int64_t i = 0; i < count; ++i) {
      reinterpret_cast<Input*>(packed)[i] = static_cast<Input>(values[i] + Isa::input_offset);
    }
  }

  static void pack_tiles(const int8_t* tiles, int64_t count, int64_t block, uint8_t* packed,
                         int32_t* row_sums) {
    auto* square = reinterpret_cast<Square*>(packed);
    for (int64_t row = 0; row < count * block; row += width) {
      Sums totals{};
      for (int64_t column = 0; column < block; column += width, ++square) {
        Isa::pack(tiles + row * block + column, block, *square);
        if constexpr (corrects) add_correction(*square);
        if (row_sums != nullptr) add_multiple(totals, *square, 1);
      }
      if (row_sums != nullptr) Isa::store(row_sums + row, typename Isa::Vector(totals));
    }
  }

  /// Adds each pixel's inputs times each vector's square, and moves `inputs` past them.
  template <int Pixels, int Vectors>
  static void multiply_square(Sums (&sums)[Pixels][Vectors], const uint8_t*& inputs, int64_t stride,
                              const Square* const (&squares)[Vectors]) {
#pragma GCC unroll 4
    for (int64_t k = 0; k < groups; ++k, inputs += Isa::group * sizeof(Input)) {
      inputs = opaque(inputs);
      unrolled<Pixels, Vectors>([&](int pixel, int vector) {
        Isa::multiply_add(sums[pixel][vector],
                          reinterpret_cast<const Input*>(inputs + pixel * stride),
                          (*squares[vector])[k]);
      });
    }
  }

  static void gemm(const KernelBuffers& buffers, const GemmPlan& plan) {
    // Strips of nearly one size, since a short one would wait for its own sums.
    const int64_t strips = (plan.pixels.count + Isa::max_pixels - 1) / Isa::max_pixels;
    const int64_t size = plan.pixels.count / strips;
    const int64_t longer = plan.pixels.count % strips;
    const Place start = Place::start_of(buffers);
    multiply(plan, start, longer, size + 1);
    multiply(plan, start.moved(plan.pixels, longer * (size + 1)), strips - longer, size);
  }

 private:
  using Term = GemmPlan::Term;
  struct Terms {
    const Term* first;
    const Term* end;

    bool operator==(const Terms&) const = default;
  };

  static const Square& square_of(const Term& term, int vector, const Place& place) {
    return *reinterpret_cast<const Square*>(place.wgt + term.wgt[vector]);
  }

  /// As if every input were `factor`.
  static void add_multiple(Sums& sums, const Square& square, Input factor) {
    Input factors[Isa::group];
    for (Input& each : factors) each = factor;
    for (int64_t k = 0; k < groups; ++k) Isa::multiply_add(sums, factors, square[k]);
  }

  static void add_correction(Square& square) {
    Sums excess{};
    add_multiple(excess, square, Isa::input_offset);
    square[groups] = typename Isa::Weights(-excess);
  }

  /// The whole plan for `strips` of `size` pixels, which is at most `Pixels`.
  template <int Pixels = Isa::max_pixels>
  static void multiply(const GemmPlan& plan, const Place& start, int64_t strips, int64_t size) {
    if (strips == 0) return;
    if constexpr (Pixels > 1) {
      if (size < Pixels) return multiply<Pixels - 1>(plan, start, strips, size);
    }
    for (int64_t outer = 0; outer < plan.outer.count; ++outer) {
      for (int64_t part = 0; part < plan.parts.count; ++part) {
        for (int64_t row = 0; row < plan.batch.count; ++row) {
          const Place place =
              start.moved(plan.outer, outer).moved(plan.parts, part).moved(plan.batch, row);
          add_sums<Pixels, 2>(plan, plan.pairs, place, strips);
          add_sums<Pixels, 1>(plan, plan.singles, place, strips);
        }
      }
    }
  }

  template <int Pixels, int Vectors>
  static void add_sums(const GemmPlan& plan, GemmPlan::Sums sums, const Place& start,
                       int64_t strips) {
    for (const GemmPlan::Sum* sum = sums.first; sum != sums.end; ++sum) {
      Sums corrections[Vectors] = {};
      Terms corrected{};
      for (int64_t inner = 0; inner < plan.inner.count; ++inner) {
        const Place place = start.moved(plan.inner, inner);
        const Terms terms =
            without_zeros({plan.terms + sum->first_term, plan.terms + sum->end_term}, place.inp,
                          plan.pixels.src, strips * Pixels);
        if constexpr (corrects) {
          if (plan.inner.wgt != 0 || terms != corrected)
            total_corrections(terms, place, corrections);
          corrected = terms;
        }
        add_strips<Pixels>(plan, *sum, terms, place, strips, corrections);
      }
    }
  }

  /// The taps of a kernel's first or last row may lie in an image's padding. One term stays, since
  /// OUT is written even so.
  [[gnu::always_inline]] static Terms without_zeros(Terms terms, const uint8_t* inp, int64_t stride,
                                                    int64_t pixels) {
    const auto can_drop = [&](const Term& term) {
      return are_zeros(inp + term.src, stride, pixels) && terms.end - terms.first > 1;
    };
    while (can_drop(terms.first[0])) ++terms.first;
    while (can_drop(terms.end[-1])) --terms.end;
    return terms;
  }

  [[gnu::always_inline]] static bool are_zeros(const uint8_t* inputs, int64_t stride,
                                               int64_t pixels) {
    constexpr std::size_t bytes = width * sizeof(Input);
    static_assert(Isa::input_offset == 0 || sizeof(Input) == 1);
    constexpr uint64_t zeros = uint64_t{0x0101010101010101} * Isa::input_offset;
    for (; pixels > 0; --pixels, inputs += stride) {
      for (std::size_t first = 0; first < bytes; first += sizeof zeros) {
        uint64_t word = zeros;
        __builtin_memcpy(&word, inputs + first, bytes < sizeof word ? bytes : sizeof word);
        if (word != zeros) return false;
      }
    }
    return true;
  }

  template <int Vectors>
  static void total_corrections(Terms terms, const Place& place, Sums (&totals)[Vectors]) {
    Sums running[Vectors] = {};
    for (const Term* term = terms.first; term != terms.end; ++term) {
      for (int vector = 0; vector < Vectors; ++vector) {
        running[vector] += Sums(square_of(*term, vector, place)[groups]);
      }
    }
    for (int vector = 0; vector < Vectors; ++vector) totals[vector] = running[vector];
  }

  /// Not inlined, so that the loops around it take none of its registers.
  template <int Pixels, int Vectors>
  [[gnu::flatten, gnu::noinline]] static void add_strips(const GemmPlan& plan,
                                                         const GemmPlan::Sum& sum, Terms terms,
                                                         const Place& start, int64_t strips,
                                                         const Sums (&corrections)[Vectors]) {
    const GemmPlan::Loop pixels{.dst = plan.pixels.dst, .src = plan.pixels.src};
    const int64_t apart = sum.dst[1] - sum.dst[0];
    for (int64_t strip = 0; strip < strips; ++strip) {
      const Place place = start.moved(pixels, strip * Pixels);
      Sums sums[Pixels][Vectors];
      unrolled<Pixels, Vectors>(
          [&](int pixel, int vector) { sums[pixel][vector] = corrections[vector]; });
      const Term* term = terms.first;
      do {
        const Square* squares[Vectors];
        for (int vector = 0; vector < Vectors; ++vector) {
          squares[vector] = &square_of(*term, vector, place);
        }
        const uint8_t* inputs = place.inp + term->src;
        multiply_square(sums, inputs, pixels.src, squares);
      } while (++term != terms.end);
      int64_t lane = sum.dst[0];
      unrolled<Pixels, 1>([&](int pixel, int /*vector*/) {
        lane = opaque(lane);
        place.accumulate(lane, sums[pixel], apart);
        lane += pixels.dst;
      });
    }
  }
};

}  // namespace vtakit::kernels
