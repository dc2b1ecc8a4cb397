// vpdpbusd multiplies unsigned by signed bytes, so inputs are offset by 128.

// GCC 12 takes the deliberately undefined vectors inside its own intrinsics for mistakes.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include <immintrin.h>

#include "kernels/kernel_table.hpp"
#include "kernels/paired_scales.hpp"

namespace vtakit::kernels {
namespace {

struct Avx512Vnni {
  static constexpr int width = 16;
  static constexpr int group = 4;
  static constexpr int max_pixels = 8;
  static constexpr int input_offset = 128;
  using Vector = __m512i;
  using Sums [[gnu::vector_size(64)]] = uint32_t;
  using Input = uint8_t;
  using Weights = __m512i;
  using Lanes [[gnu::vector_size(64)]] = int32_t;
  using Pairs [[gnu::vector_size(64)]] = uint64_t;
  using Scales = PairedScales<Avx512Vnni>;

  static Vector splat(int32_t value) { return _mm512_set1_epi32(value); }
  static Vector load(const int32_t* lanes) { return _mm512_load_si512(lanes); }
  static Vector load_bytes(const int8_t* lanes) {
    return _mm512_cvtepi8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(lanes)));
  }
  static void store(int32_t* lanes, Vector vector) { _mm512_store_si512(lanes, vector); }
  static void store_bytes(int8_t* lanes, Vector vector) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(lanes), _mm512_cvtepi32_epi8(vector));
  }

  static Vector apply(AluTag<AluOp::min> /*op*/, Vector a, Vector b) {
    return _mm512_min_epi32(a, b);
  }
  static Vector apply(AluTag<AluOp::max> /*op*/, Vector a, Vector b) {
    return _mm512_max_epi32(a, b);
  }
  static Vector apply(AluTag<AluOp::add> /*op*/, Vector a, Vector b) {
    return _mm512_add_epi32(a, b);
  }
  static Vector apply(AluTag<AluOp::mul> /*op*/, Vector a, Vector b) {
    return _mm512_mullo_epi32(a, b);
  }
  static Vector apply(AluTag<AluOp::shr> /*op*/, Vector a, Vector b) {
    const Vector count = _mm512_and_si512(_mm512_abs_epi32(b), splat(31));
    const __mmask16 leftwards = _mm512_cmplt_epi32_mask(b, splat(0));
    return _mm512_mask_sllv_epi32(_mm512_srav_epi32(a, count), leftwards, a, count);
  }

  static Vector multiply_even(Vector a, Vector b) { return _mm512_mul_epi32(a, b); }

  static void pack(const int8_t* rows, int64_t stride, Weights* quads) {
    const auto four_rows = [&](int64_t n) {
      const auto at = [&](int64_t quarter) {
        return _mm_loadu_si128(reinterpret_cast<const __m128i*>(rows + (n + 4 * quarter) * stride));
      };
      const Vector half = _mm512_inserti32x4(_mm512_castsi128_si512(at(0)), at(1), 1);
      return _mm512_inserti32x4(_mm512_inserti32x4(half, at(2), 2), at(3), 3);
    };
    // Each quarter is now four rows of four quads, to be transposed.
    const Vector row[]{four_rows(0), four_rows(1), four_rows(2), four_rows(3)};
    const Vector low[]{_mm512_unpacklo_epi32(row[0], row[1]),
                       _mm512_unpacklo_epi32(row[2], row[3])};
    const Vector high[]{_mm512_unpackhi_epi32(row[0], row[1]),
                        _mm512_unpackhi_epi32(row[2], row[3])};
    quads[0] = _mm512_unpacklo_epi64(low[0], low[1]);
    quads[1] = _mm512_unpackhi_epi64(low[0], low[1]);
    quads[2] = _mm512_unpacklo_epi64(high[0], high[1]);
    quads[3] = _mm512_unpackhi_epi64(high[0], high[1]);
  }

  static void multiply_add(Sums& sums, const Input* inputs, Weights weights) {
    int32_t quad = 0;
    __builtin_memcpy(&quad, inputs, sizeof quad);
    // Around the intrinsic, GCC copies and spills sums.
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(splat(quad)), "v"(weights));
  }
};

}  // namespace

const Kernels& avx512_vnni_kernels() { return kernel_table<Avx512Vnni>; }

}  // namespace vtakit::kernels
