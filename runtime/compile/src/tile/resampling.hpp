#pragma once

// What nearest and bilinear resizing share.
//
// Along an axis, an output lies in the *cell* between an input and the next, and takes a share of
// the latter. In nearest resizing that share is 0. From 3 inputs to 6, with shares in quarters:
//
//   output   0  1  2  3  4  5
//   cell     0  0  0  1  1  1
//   share    0  1  3  1  3  4

#include "tile/task_builder.hpp"

namespace vtakit::compiler {

struct ResampledAxis {
  struct Sample {
    int64_t cell = 0;
    int64_t share = 0;
  };
  /// Some outputs, and the cells that they lie in.
  struct Span {
    Slice outputs;
    Slice cells;
  };

  explicit ResampledAxis(std::span<const int64_t> sources);
  /// Each mixture is of an input and the next, or of one alone.
  ResampledAxis(std::span<const Interpolate::Mixture> mixtures, int64_t inputs);

  int64_t whole() const { return int64_t{1} << bits; }
  Slice inputs_of(const Span& span) const { return {span.cells.first, span.cells.count + reach}; }
  std::vector<Span> cut(int64_t most_outputs, int64_t most_inputs) const;

  std::vector<Sample> samples;
  /// Of the shares, after the binary point: no more than they need.
  int bits = 0;
  /// From a cell's first input to its second. It is 0 if no output takes two.
  int64_t reach = 0;
};

struct Resampling {
  ResampledAxis rows;
  ResampledAxis columns;
  /// What is taken off the inputs, and what makes a byte of a sum in units of the shares' product.
  int32_t zero_point = 0;
  ChannelScale scale;
};

/// A tile of the result, with its inputs in INP.
struct ResampledTile {
  Tile outputs;
  ResampledAxis::Span rows;
  ResampledAxis::Span columns;
  Tile inputs;
  Local loaded;
};

/// In entries.
struct ResamplingRoom {
  int64_t outputs = 0;
  int64_t inputs = 0;
  /// Whether `inputs` must also hold the input's rows at the output's width.
  bool widens_rows = false;
};

/// Begins a task for each tile, loads its inputs, has `compute` fill `sums`, and stores them.
void for_each_resampled_tile(TaskBuilder& builder, const Resampling& resampling,
                             const ResamplingRoom& room, const TensorLayout& input,
                             const TensorLayout& output,
                             const std::function<void(const ResampledTile&)>& compute);

/// The weights of a cell's inputs: [upper or lower][left or right].
using CornerWeights = std::array<std::array<int64_t, 2>, 2>;

/// An entry of WGT for each.
ArrayPart add_corner_weights(TaskBuilder& builder, const Resampling& resampling,
                             std::span<const CornerWeights> weights);

/// Completes `step`, which has its weights, its result and its place in ACC, so that it gives the
/// weighted corners of evenly spaced cells.
void sum_corners(TaskBuilder& builder, const Resampling& resampling, const ResampledTile& tile,
                 ExtendedStep step, const Range& rows, const Range& columns);

/// With the ALU, for any shares.
void interpolate_by_alu(TaskBuilder& builder, const Resampling& resampling,
                        const TensorLayout& input, const TensorLayout& output);

}  // namespace vtakit::compiler
