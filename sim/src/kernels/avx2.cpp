// AVX2 has no exact 8-bit dot product (vpmaddubsw saturates), so this multiplies pairs of int16.

// GCC would regroup and postpone the additions to a kernel's sums, and then spill those.
#ifndef __clang__
#pragma GCC optimize("no-tree-reassoc", "no-tree-ter")
#endif

#include <immintrin.h>

#include "kernels/kernel_table.hpp"
#include "kernels/paired_scales.hpp"

namespace vtakit::kernels {
namespace {

struct Avx2 {
  static constexpr int width = 8;
  static constexpr int group = 2;
  static constexpr int max_pixels = 6;
  static constexpr int input_offset = 0;
  using Vector = __m256i;
  // With lanes of another type than the arithmetic's, GCC copies sums on every round of a loop.
  using Sums [[gnu::vector_size(32)]] = uint32_t;
  using Input = int16_t;
  using Weights = __m256i;
  using Shorts [[gnu::vector_size(32), gnu::may_alias]] = int16_t;
  using Lanes [[gnu::vector_size(32)]] = int32_t;
  using Pairs [[gnu::vector_size(32)]] = uint64_t;
  using Scales = PairedScales<Avx2>;

  static Vector splat(int32_t value) { return _mm256_set1_epi32(value); }
  static Vector load(const int32_t* lanes) {
    return _mm256_load_si256(reinterpret_cast<const Vector*>(lanes));
  }
  static Vector load_bytes(const int8_t* lanes) {
    return _mm256_cvtepi8_epi32(_mm_loadu_si64(lanes));
  }
  static void store(int32_t* lanes, Vector vector) {
    _mm256_store_si256(reinterpret_cast<Vector*>(lanes), vector);
  }
  static void store_bytes(int8_t* lanes, Vector vector) {
    const Vector halves = _mm256_shuffle_epi8(vector, splat(0x0c080400));
    _mm_storeu_si64(lanes, _mm_unpacklo_epi32(_mm256_castsi256_si128(halves),
                                              _mm256_extracti128_si256(halves, 1)));
  }
  static void store_bytes(int8_t* lanes, Vector low, Vector high) {
    const Vector bytes = splat(0x0c080400);
    const Vector quads =
        _mm256_blend_epi32(_mm256_shuffle_epi8(low, bytes), _mm256_shuffle_epi8(high, bytes), 0xaa);
    const Vector in_order =
        _mm256_permutevar8x32_epi32(quads, _mm256_setr_epi32(0, 4, 1, 5, 0, 0, 0, 0));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(lanes), _mm256_castsi256_si128(in_order));
  }

  static Vector apply(AluTag<AluOp::min> /*op*/, Vector a, Vector b) {
    return _mm256_min_epi32(a, b);
  }
  static Vector apply(AluTag<AluOp::max> /*op*/, Vector a, Vector b) {
    return _mm256_max_epi32(a, b);
  }
  static Vector apply(AluTag<AluOp::add> /*op*/, Vector a, Vector b) {
    return _mm256_add_epi32(a, b);
  }
  static Vector apply(AluTag<AluOp::mul> /*op*/, Vector a, Vector b) {
    return _mm256_mullo_epi32(a, b);
  }
  static Vector apply(AluTag<AluOp::shr> /*op*/, Vector a, Vector b) {
    const Vector count = _mm256_and_si256(_mm256_abs_epi32(b), splat(31));
    return _mm256_blendv_epi8(_mm256_srav_epi32(a, count), _mm256_sllv_epi32(a, count),
                              _mm256_srai_epi32(b, 31));
  }

  static bool is_zero(Shorts lanes) {
    return _mm256_testz_si256(Vector(lanes), Vector(lanes)) != 0;
  }

  static Vector multiply_even(Vector a, Vector b) { return _mm256_mul_epi32(a, b); }

  static void pack(const int8_t* rows, int64_t stride, Weights* pairs) {
    const auto two_rows = [&](int64_t n) {
      return _mm256_cvtepi8_epi16(_mm_unpacklo_epi64(_mm_loadu_si64(rows + n * stride),
                                                     _mm_loadu_si64(rows + (n + 4) * stride)));
    };
    // Each half is now four rows of four pairs, to be transposed.
    const Vector row[]{two_rows(0), two_rows(1), two_rows(2), two_rows(3)};
    const Vector low[]{_mm256_unpacklo_epi32(row[0], row[1]),
                       _mm256_unpacklo_epi32(row[2], row[3])};
    const Vector high[]{_mm256_unpackhi_epi32(row[0], row[1]),
                        _mm256_unpackhi_epi32(row[2], row[3])};
    pairs[0] = _mm256_unpacklo_epi64(low[0], low[1]);
    pairs[1] = _mm256_unpackhi_epi64(low[0], low[1]);
    pairs[2] = _mm256_unpacklo_epi64(high[0], high[1]);
    pairs[3] = _mm256_unpackhi_epi64(high[0], high[1]);
  }

  static void multiply_add(Sums& sums, const Input* inputs, Weights weights) {
    int32_t pair = 0;
    __builtin_memcpy(&pair, inputs, sizeof pair);
    sums += Sums(_mm256_madd_epi16(splat(pair), weights));
  }
};

}  // namespace

const Kernels& avx2_kernels() { return kernel_table<Avx2>; }

}  // namespace vtakit::kernels
