#pragma once

// How vtax moves data that cannot stay where it lies.

#include <optional>

#include "vtakit/runtime/operators.hpp"

namespace vtakit::compiler {

/// A move across lanes costs a step for each pair of blocks, so it is for tensors of few.
inline constexpr int64_t max_selected_channels = 2048;

/// Only the array can move a value to another lane. This layer gives channel i of its result the
/// input's channel `sources[i]`, by weights of 0 and 1.
QuantizedConvolution select_channels(const ImageShape& input, std::span<const int64_t> sources);

/// Evenly spaced outputs of a resizing along one axis, and the inputs that they copy.
struct ResizeRun {
  StridedSlice::Range to;
  StridedSlice::Range from;
};

inline constexpr int64_t max_resize_runs = 32;

/// Resizing repeats a pattern. From 4 rows to 6, the sources 0 0 1 2 2 3 rise by 2 every 3 outputs,
/// which makes three runs: outputs 0 and 3 from 0 and 2, 1 and 4 from 0 and 2, 2 and 5 from 1
/// and 3. Nothing if there is no such pattern of at most `max_resize_runs`.
std::optional<std::vector<ResizeRun>> resize_runs(std::span<const int64_t> sources);

}  // namespace vtakit::compiler
