// Highway compiles this file once for each instruction set.

#include "float/kernels.hpp"

#include <algorithm>
#include <utility>

#include "windows/window_axis.hpp"

// Arrays cannot hold scalable vectors. The x86 sets gain too little to repay their compiling.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "float/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vtakit::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Vector = hn::Vec<hn::ScalableTag<float>>;

constexpr hn::ScalableTag<float> floats;
constexpr int64_t lanes = hn::MaxLanes(floats);
/// Each output takes a general register for its input, and a vector register for each of its sums.
constexpr int most_outputs = 6;
constexpr int most_vectors = HWY_ARCH_X86 && lanes < 16 ? 2 : max_vectors;

/// A narrow count spares FirstN its check for a large one.
HWY_INLINE auto first_lanes(int64_t count) {
  return hn::FirstN(floats, static_cast<uint8_t>(count));
}

HWY_INLINE Vector load_first(const float* from, int64_t count) {
  if (!HWY_MEM_OPS_MIGHT_FAULT) return hn::MaskedLoad(first_lanes(count), floats, from);
  if (HWY_LIKELY(count == lanes)) return hn::LoadU(floats, from);
  HWY_ALIGN float padded[lanes]{};
  for (int64_t lane = 0; lane < lanes; ++lane) padded[lane] = from[std::min(lane, count - 1)];
  return hn::Load(floats, padded);
}

HWY_INLINE void store_first(Vector values, float* to, int64_t count) {
  if (!HWY_MEM_OPS_MIGHT_FAULT) {
    return hn::BlendedStore(values, first_lanes(count), floats, to);
  }
  if (HWY_LIKELY(count == lanes)) return hn::StoreU(values, floats, to);
  HWY_ALIGN float padded[lanes];
  hn::Store(values, floats, padded);
  std::copy_n(padded, count, to);
}

/// Walks a job's pixels. Those of a tile need not share a row, so the edges fill tiles too.
struct Cursor {
  HWY_INLINE void advance(const Job& job) {
    const auto& [images, rows, columns] = job.pixels;
    input += columns.input_step;
    output += columns.output_step;
    if (HWY_LIKELY(++column < columns.count)) return;
    column = 0;
    if (++row == rows.count) {
      row = 0;
      ++image;
    }
    input = image * images.input_step + row * rows.input_step;
    output = image * images.output_step + row * rows.output_step;
  }

  int64_t input = 0;
  int64_t output = 0;
  int64_t column = 0;
  int64_t row = 0;
  int64_t image = 0;
};

/// The sums of some vectors of filters for some pixels. Every loop over them is unrolled, so that
/// they stay in registers.
template <bool Depthwise, int Vectors, int Outputs>
class Tile {
 public:
  HWY_INLINE Tile(const Job& job, Cursor& cursor) : job_(job) {
#pragma GCC unroll 8
    for (int o = 0; o < Outputs; ++o) {
      inputs_[o] = job.input + cursor.input;
      outputs_[o] = job.output + cursor.output;
      cursor.advance(job);
    }
  }

  HWY_INLINE void run() {
    Vector sums[Outputs][Vectors];
    start(sums);
    const auto& [outer, middle, inner] = job_.terms;
    for (int64_t i = 0; i < outer.count; ++i) {
      for (int64_t j = 0; j < middle.count; ++j) {
        const float* weights = job_.weights + i * outer.weight_step + j * middle.weight_step;
        const float* const end = weights + inner.count * Vectors * lanes;
        int64_t offset = i * outer.input_step + j * middle.input_step;
        do {
          add_term(sums, offset, weights);
          offset += inner.input_step;
          weights += Vectors * lanes;
        } while (weights != end);
      }
    }
    finish(sums);
  }

 private:
  using Sums = Vector[Outputs][Vectors];

  HWY_INLINE Vector load(const float* from, int vector) const {
    return vector < Vectors - 1 ? hn::LoadU(floats, from) : load_first(from, job_.lanes);
  }

  HWY_INLINE void start(Sums& sums) const {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      const Vector bias =
          job_.bias != nullptr ? hn::Load(floats, job_.bias + v * lanes) : hn::Zero(floats);
#pragma GCC unroll 8
      for (int o = 0; o < Outputs; ++o) sums[o][v] = bias;
    }
    if (!job_.accumulates) return;
#pragma GCC unroll 8
    for (int o = 0; o < Outputs; ++o) {
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        sums[o][v] = hn::Add(sums[o][v], load(outputs_[o] + job_.output_offsets[v], v));
      }
    }
  }

  HWY_INLINE void add_term(Sums& sums, int64_t offset, const float* packed) const {
    Vector weights[Vectors];
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) weights[v] = hn::Load(floats, packed + v * lanes);
#pragma GCC unroll 8
    for (int o = 0; o < Outputs; ++o) {
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const Vector input = Depthwise ? load(inputs_[o] + (offset + job_.input_offsets[v]), v)
                                       : hn::Set(floats, inputs_[o][offset]);
        sums[o][v] = hn::MulAdd(input, weights[v], sums[o][v]);
      }
    }
  }

  HWY_INLINE void finish(const Sums& sums) const {
    const Vector least = hn::Set(floats, job_.clip.min);
    const Vector most = hn::Set(floats, job_.clip.max);
    const auto offsets = job_.output_offsets;
    const int64_t last_lanes = job_.lanes;
#pragma GCC unroll 8
    for (int o = 0; o < Outputs; ++o) {
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const Vector sum = sums[o][v];
        // Min and Max would lose a NaN on some CPUs.
        Vector result = hn::IfThenElse(hn::Lt(sum, least), least, sum);
        result = hn::IfThenElse(hn::Gt(sum, most), most, result);
        float* const to = outputs_[o] + offsets[v];
        v < Vectors - 1 ? hn::StoreU(result, floats, to) : store_first(result, to, last_lanes);
      }
    }
  }

  const Job& job_;
  const float* inputs_[Outputs];
  float* outputs_[Outputs];
};

template <bool Depthwise, int Vectors, int Outputs>
void run_tiles(const Job& job, Cursor& place, int64_t count) {
  // Not a copy of the job: g++ would keep its bias and bounds in registers, and spill the weights.
  Cursor cursor = place;
  for (int64_t tile = 0; tile < count; ++tile) Tile<Depthwise, Vectors, Outputs>(job, cursor).run();
  place = cursor;
}

template <bool Depthwise, int... Index>
constexpr auto tile_table(std::integer_sequence<int, Index...> /*sizes*/) {
  return std::array{&run_tiles<Depthwise, Index / most_outputs + 1, Index % most_outputs + 1>...};
}

template <bool Depthwise>
void run_job(const Job& job) {
  static constexpr auto table =
      tile_table<Depthwise>(std::make_integer_sequence<int, most_vectors * most_outputs>());
  const auto* by_outputs = &table[(job.vectors - 1) * most_outputs];
  const int64_t pixels = job.pixels[0].count * job.pixels[1].count * job.pixels[2].count;
  // Tiles of two sizes that differ by one, since a small tile waits for its own sums.
  const int64_t tiles = ceil_div(pixels, most_outputs);
  const int64_t outputs = ceil_div(pixels, tiles);
  const int64_t smaller = tiles * outputs - pixels;
  Cursor cursor;
  by_outputs[outputs - 1](job, cursor, tiles - smaller);
  if (smaller > 0) by_outputs[outputs - 2](job, cursor, smaller);
}

HWY_INLINE void transpose_four(const float* from, int64_t from_step, float* to, int64_t to_step) {
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < 16; ++i) to[i % 4 * to_step + i / 4] = from[i / 4 * from_step + i % 4];
#else
  const hn::FixedTag<float, 4> four;
  for (int half = 0; half < 2; ++half) {
    const auto mix = [&](int row) HWY_ATTR {
      const auto a = hn::LoadU(four, from + row * from_step);
      const auto b = hn::LoadU(four, from + (row + 2) * from_step);
      return half == 0 ? hn::InterleaveLower(four, a, b) : hn::InterleaveUpper(four, a, b);
    };
    const auto even = mix(0);
    const auto odd = mix(1);
    hn::StoreU(hn::InterleaveLower(four, even, odd), four, to + half * (2 * to_step));
    hn::StoreU(hn::InterleaveUpper(four, even, odd), four, to + (2 * half + 1) * to_step);
  }
#endif
}

void transpose(const float* from, int64_t from_step, float* to, int64_t to_step, int64_t rows,
               int64_t columns) {
  // In strips that write whole cache lines.
  constexpr int64_t strip = 16;
  const int64_t whole_rows = rows / 4 * 4;
  const int64_t whole_columns = columns / 4 * 4;
  for (int64_t first = 0; first < whole_rows; first += strip) {
    const int64_t end = std::min(first + strip, whole_rows);
    for (int64_t column = 0; column < whole_columns; column += 4) {
      for (int64_t row = first; row < end; row += 4) {
        transpose_four(from + row * from_step + column, from_step, to + column * to_step + row,
                       to_step);
      }
    }
  }
  for (int64_t row = whole_columns < columns ? 0 : whole_rows; row < rows; ++row) {
    for (int64_t column = row < whole_rows ? whole_columns : 0; column < columns; ++column) {
      to[column * to_step + row] = from[row * from_step + column];
    }
  }
}

void describe_kernels(Kernels& kernels) {
  kernels = {lanes, most_vectors, run_job<false>, run_job<true>, transpose};
}

}  // namespace
}  // namespace vtakit::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vtakit::simd {

HWY_EXPORT(describe_kernels);

Kernels best_kernels() {
  Kernels kernels{};
  HWY_DYNAMIC_DISPATCH(describe_kernels)(kernels);
  return kernels;
}

}  // namespace vtakit::simd
#endif
