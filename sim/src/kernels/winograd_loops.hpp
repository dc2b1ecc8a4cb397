#pragma once

#include "kernels/gemm_place.hpp"

namespace vtakit::kernels {

/// A GEMM that slides three taps along a row of pixels, in half the multiplications, by Winograd's
/// minimal filtering F(4, 3). It is for instruction sets that multiply int16.
///
/// Six inputs and three taps are each mixed into six points. The six products of those, mixed
/// again, are the four outputs, which would take twelve. Mixing is linear, so products are summed
/// over channels and uops first. The same idea at F(2, 2), with three products for four:
///
///   m = x1 (w0 + w1)      x0 w0 + x1 w1 = m + (x0 - x1) w0      x1 w0 + x2 w1 = m + (x2 - x1) w1
///
/// F(4, 3) has fractions. To stay in integers, the points are scaled so that each output comes 24
/// times too large, and is divided at the end. That is exact: no point exceeds 240 * 128, which
/// fits int16, and sums may wrap since 24 times an output of one pass fits int32.
template <class Isa>
class WinogradLoops {
  using Shorts = typename Isa::Shorts;
  using Sums = typename Isa::Sums;
  using Place = GemmPlace<Isa>;
  using Term = GemmPlan::Term;
  using Sum = GemmPlan::Sum;

  static constexpr int outputs = 4;
  static constexpr int points = 6;
  /// Of a Sum. As many of its terms are neighbours in INP and WGT, and their inputs fill a Shorts.
  static constexpr int vectors = 2;
  static constexpr int groups = vectors * Isa::width / Isa::group;
  static constexpr int64_t runs_per_pass = 6;

  using MixedInputs = Shorts[points];
  using MixedWeights = Shorts[groups][vectors][points];

  /// Some runs of neighbouring terms: few enough that their mixed weights stay in the first cache.
  struct Pass {
    MixedWeights weights[runs_per_pass];
    const Term* terms;
    int64_t runs;
  };

 public:
  static void gemm(const KernelBuffers& buffers, const GemmPlan& plan) {
    const Place start = Place::start_of(buffers);
    for (int64_t part = 0; part < plan.parts.count; ++part) {
      for (const Sum* first = plan.pairs.first; first != plan.pairs.end;) {
        const Sum* end = first + 1;
        while (end != plan.pairs.end && share_weights(plan, *first, *end)) ++end;
        filter_rows(plan, {first, end}, start.moved(plan.parts, part));
        first = end;
      }
    }
  }

 private:
  static bool share_weights(const GemmPlan& plan, const Sum& a, const Sum& b) {
    if (a.end_term - a.first_term != b.end_term - b.first_term) return false;
    for (int64_t i = 0; i < a.end_term - a.first_term; i += vectors) {
      if (plan.terms[a.first_term + i].wgt[0] != plan.terms[b.first_term + i].wgt[0]) return false;
    }
    return true;
  }

  /// The rows have the same weights, which are mixed once.
  static void filter_rows(const GemmPlan& plan, GemmPlan::Sums rows, const Place& start) {
    const int64_t runs = (rows.first->end_term - rows.first->first_term) / vectors;
    Pass pass;
    for (int64_t done = 0; done < runs; done += runs_per_pass) {
      const auto terms_of = [&](const Sum& row) {
        return plan.terms + row.first_term + done * vectors;
      };
      pass.runs = runs - done < runs_per_pass ? runs - done : runs_per_pass;
      for (int64_t i = 0; i < pass.runs; ++i) {
        mix_weights(terms_of(*rows.first)[i * vectors], start.wgt, plan.taps.wgt, pass.weights[i]);
      }
      for (const Sum* row = rows.first; row != rows.end; ++row) {
        pass.terms = terms_of(*row);
        const Place place = start.moved({.dst = row->dst[0]}, 1);
        for (int64_t sample = 0; sample < plan.batch.count; ++sample) {
          filter_row(plan.pixels, pass, place.moved(plan.batch, sample));
        }
      }
    }
  }

  /// Not inlined, so that the loops around it take none of its registers.
  [[gnu::flatten, gnu::noinline]] static void filter_row(const GemmPlan::Loop pixels,
                                                         const Pass& pass, Place place) {
    int64_t left = pixels.count;
    for (; left >= outputs; left -= outputs, place = place.moved(pixels, outputs)) {
      filter_pixels<points>(pixels, outputs, pass, place);
    }
    // Only the fourth output needs the last point.
    if (left > 0) filter_pixels<points - 1>(pixels, left, pass, place);
  }

  template <int Points>
  static void filter_pixels(const GemmPlan::Loop& pixels, int64_t count, const Pass& pass,
                            const Place& place) {
    MixedInputs inputs[runs_per_pass];
    const MixedWeights* weights[runs_per_pass];
    int64_t kept = 0;
    for (int64_t i = 0; i < pass.runs; ++i) {
      const uint8_t* const inp = place.inp + pass.terms[i * vectors].src;
      Shorts x[points];
      unrolled<points, 1>([&](int pixel, int /*vector*/) {
        x[pixel] = pixel < count + 2 ? *reinterpret_cast<const Shorts*>(inp + pixel * pixels.src)
                                     : Shorts{};
      });
      // As in an image's padding.
      if (Isa::is_zero(x[0] | x[1] | x[2] | x[3] | x[4] | x[5])) continue;
      mix_inputs(x, inputs[kept]);
      weights[kept++] = &pass.weights[i];
    }

    Sums sums[points][vectors];
    unrolled<points, vectors>([&](int point, int vector) { sums[point][vector] = Sums{}; });
    for (int64_t i = 0; i < kept; ++i) multiply<Points>(sums, inputs[i], *weights[i]);
    add_outputs(sums, place, pixels.dst, count);
  }

  static void mix_weights(const Term& term, const uint8_t* wgt, int64_t stride, MixedWeights& to) {
    for (int vector = 0; vector < vectors; ++vector) {
      for (int k = 0; k < groups; ++k) {
        const auto tap = [&](int64_t index) {
          return reinterpret_cast<const Shorts*>(wgt + term.wgt[vector] + index * stride)[k];
        };
        const Shorts w0 = tap(0);
        const Shorts w1 = tap(1);
        const Shorts w2 = tap(2);
        Shorts* const mixed = to[k][vector];
        mixed[0] = w0;
        mixed[1] = w0 + w2 + w1;
        mixed[2] = w0 + w2 - w1;
        mixed[3] = w0 + 4 * w2 + 2 * w1;
        mixed[4] = w0 + 4 * w2 - 2 * w1;
        mixed[5] = w2;
      }
    }
  }

  static void mix_inputs(const Shorts (&x)[points], MixedInputs& mixed) {
    mixed[0] = 6 * (4 * (x[0] - x[2]) + (x[4] - x[2]));
    mixed[1] = 4 * ((4 * x[2] - x[4]) + (4 * x[1] - x[3]));
    mixed[2] = 4 * ((4 * x[2] - x[4]) - (4 * x[1] - x[3]));
    mixed[3] = (x[4] - x[2]) + 2 * (x[3] - x[1]);
    mixed[4] = (x[4] - x[2]) - 2 * (x[3] - x[1]);
    mixed[5] = 24 * (4 * (x[1] - x[3]) + (x[5] - x[3]));
  }

  template <int Points>
  static void multiply(Sums (&sums)[points][vectors], const MixedInputs& mixed,
                       const MixedWeights& weights) {
    const auto* inputs = reinterpret_cast<const typename Isa::Input*>(mixed);
#pragma GCC unroll 8
    for (int k = 0; k < groups; ++k, inputs += Isa::group) {
      inputs = opaque(inputs);
      unrolled<Points, vectors>([&](int point, int vector) {
        Isa::multiply_add(sums[point][vector], inputs + point * groups * Isa::group,
                          typename Isa::Weights(weights[k][vector][point]));
      });
    }
  }

  static void add_outputs(const Sums (&m)[points][vectors], const Place& place, int64_t stride,
                          int64_t count) {
    Sums times_24[outputs][vectors];
    unrolled<1, vectors>([&](int /*pixel*/, int v) {
      times_24[0][v] = (m[1][v] + m[2][v]) + (m[3][v] + m[4][v]) + m[0][v];
      times_24[1][v] = (m[1][v] - m[2][v]) + 2 * (m[3][v] - m[4][v]);
      times_24[2][v] = (m[1][v] + m[2][v]) + 4 * (m[3][v] + m[4][v]);
      times_24[3][v] = (m[1][v] - m[2][v]) + 8 * (m[3][v] - m[4][v]) + m[5][v];
    });
    unrolled<outputs, 1>([&](int pixel, int /*vector*/) {
      if (pixel >= count) return;
      constexpr uint32_t third = 0xaaaaaaab;  // 3 times this is 1, modulo 2^32
      Sums results[vectors];
      unrolled<1, vectors>([&](int /*pixel*/, int v) {
        results[v] = Sums(typename Isa::Lanes(times_24[pixel][v] * third) >> 3);
      });
      place.accumulate(pixel * stride, results, Isa::width);
    });
  }
};

}  // namespace vtakit::kernels
