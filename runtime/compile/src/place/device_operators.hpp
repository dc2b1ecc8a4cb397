#pragma once

// What a layer of a launch can be: one of the graph's operators, or one of these, which placement
// makes. A tensor's *matrices* have its pixels of one row as rows, and its channels as columns.

#include "vtakit/runtime/operators.hpp"

namespace vtakit::compiler {

struct Copy {};

/// Has no input.
struct Fill {
  int32_t value = 0;
};

/// Channel i of each pixel is the input's channel `sources[i]`.
struct Selection {
  static constexpr int64_t unused = -1;
  std::vector<int64_t> sources;
};

/// The pool's average, over each pixel's channels.
struct ChannelMean {
  Pool pool;
};

/// Lays matrices out as weights: see tile/matrix_blocks.cpp.
struct Packing {};

/// From packed matrices to their transposes.
struct Transposition {};

/// The first input's matrices times the transposes of the second's, which are packed.
struct MatrixProduct {
  /// For its scales.
  MatMul mat_mul;
  /// Which of each input's matrices stands at each place of the result's stack.
  Indexing a_stack;
  Indexing b_stack;
};

struct PreluLayer {
  Prelu prelu;
  /// If they are constant: one for each channel, or one for all.
  std::vector<int8_t> channel_slopes;
};

/// These two are in place/softmax.hpp.
struct SoftmaxScales {};
struct SoftmaxShares {};

using DeviceOperator =
    std::variant<QuantizedConvolution, Pool, Add, Multiply, SquaredDifference, PreluLayer, Copy,
                 Fill, Resize, Interpolate, Selection, ChannelMean, Packing, Transposition,
                 MatrixProduct, SoftmaxScales, SoftmaxShares>;

}  // namespace vtakit::compiler
