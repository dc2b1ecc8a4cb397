#pragma once

// The vector code under the float convolutions. Offsets and steps count floats.

#include <array>

#include "vtakit/runtime/float_layer.hpp"

namespace vtakit::simd {

inline constexpr int max_vectors = 4;

/// Some vectors of filters, over a box of output pixels that all have the same terms.
struct Job {
  struct PixelLoop {
    int64_t count = 1;
    int64_t input_step = 0;
    int64_t output_step = 0;
  };
  struct TermLoop {
    int64_t count = 1;
    int64_t input_step = 0;
    int64_t weight_step = 0;
  };

  /// Of the first pixel and its first term.
  const float* input = nullptr;
  const float* weights = nullptr;
  float* output = nullptr;
  /// Images, rows and columns.
  std::array<PixelLoop, 3> pixels;
  /// The outermost first. The weights of the innermost lie one after another.
  std::array<TermLoop, 3> terms;

  int64_t vectors = 1;
  /// In the last vector.
  int64_t lanes = 1;
  /// Of each vector from the first. Only a depthwise layer reads vectors.
  std::array<int64_t, max_vectors> input_offsets{};
  std::array<int64_t, max_vectors> output_offsets{};

  /// Whole vectors.
  const float* bias = nullptr;
  bool accumulates = false;
  Clip clip;
};

struct Kernels {
  /// It divides `channel_block`.
  int64_t lanes;
  /// As many as leave registers for the most outputs.
  int64_t vectors;
  /// Each term is one input times vectors of weights.
  void (*broadcasting)(const Job&);
  /// Each term is vectors of inputs times vectors of weights.
  void (*depthwise)(const Job&);
  /// to[column * to_step + row] = from[row * from_step + column]
  void (*transpose)(const float* from, int64_t from_step, float* to, int64_t to_step, int64_t rows,
                    int64_t columns);
};

/// For the widest vectors that this CPU has.
Kernels best_kernels();

}  // namespace vtakit::simd
