// Loops of a fixed length, which a compiler turns into whatever vectors the baseline CPU has.

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/kernel_table.hpp"

namespace vtakit::kernels {
namespace {

template <int Width>
struct Portable {
  static constexpr int width = Width;
  static constexpr int group = Width;
  static constexpr int max_pixels = 1;
  static constexpr int input_offset = 0;
  using Input = int16_t;
  using Vector = std::array<int32_t, width>;
  using Sums = Vector;
  /// [output][input]. Most CPUs can sum products of int16 in one instruction.
  using Weights = std::array<std::array<int16_t, group>, width>;

  template <class Lane>
  static Vector generate(Lane lane) {
    Vector vector;
    for (int i = 0; i < width; ++i) vector[i] = lane(i);
    return vector;
  }

  static Vector splat(int32_t value) {
    return generate([&](int /*lane*/) { return value; });
  }
  static Vector load(const int32_t* lanes) {
    return generate([&](int i) { return lanes[i]; });
  }
  static Vector load_bytes(const int8_t* lanes) {
    return generate([&](int i) { return int32_t{lanes[i]}; });
  }
  static void store(int32_t* lanes, const Vector& vector) {
    std::memcpy(lanes, vector.data(), sizeof vector);
  }
  static void store_bytes(int8_t* lanes, const Vector& vector) {
    for (int i = 0; i < width; ++i) lanes[i] = static_cast<int8_t>(vector[i]);
  }

  template <AluOp Op>
  static Vector apply(AluTag<Op> /*op*/, const Vector& a, const Vector& b) {
    constexpr auto meaning = description_of(Op).meaning;
    return generate([&](int i) { return meaning(a[i], b[i]); });
  }

  struct Scales {
    std::array<ChannelScale, width> channels;

    void set(const ChannelScale* values) { std::copy_n(values, width, channels.begin()); }
    Vector scaled(const Vector& sums) const {
      return generate([&](int i) { return static_cast<int32_t>(channels[i].scaled(sums[i])); });
    }
    Vector byte(const Vector& sums) const {
      return generate([&](int i) { return int32_t{channels[i].byte(sums[i])}; });
    }
  };

  static void pack(const int8_t* rows, int64_t stride, Weights* square) {
    for (int n = 0; n < width; ++n) {
      for (int k = 0; k < group; ++k) (*square)[n][k] = int16_t{rows[n * stride + k]};
    }
  }

  static void multiply_add(Sums& sums, const Input* inputs, const Weights& weights) {
    for (int n = 0; n < width; ++n) {
      int32_t sum = 0;
      // Kept a loop, which GCC knows for a dot product.
#pragma GCC unroll 1
      for (int k = 0; k < group; ++k) sum += inputs[k] * weights[n][k];
      sums[n] = as_lane(wrapping(sums[n]) + wrapping(sum));
    }
  }
};

}  // namespace

const Kernels& portable_kernels(int64_t block) {
  if (block >= 16) return kernel_table<Portable<16>>;
  return block >= 4 ? kernel_table<Portable<4>> : kernel_table<Portable<1>>;
}

}  // namespace vtakit::kernels
