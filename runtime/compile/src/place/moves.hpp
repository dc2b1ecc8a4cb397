#pragma once

// How a tensor on the device gets another shape or order. Whatever keeps each value in its lane is
// a view, or at worst a copy. All else goes through the array: as a Selection within each pixel, or
// as a Transposition of pixels and channels.
//
// A result has the elements in the right order, but whichever image cost the least. Its readers
// reshape it if they need to.

#include "place/launch_builder.hpp"

namespace vtakit::compiler {

/// Each block of a Selection takes an instruction, and each matrix a dozen.
inline constexpr int64_t max_selected_channels = int64_t{1} << 20;
inline constexpr int64_t max_matrices = int64_t{1} << 14;

bool can_reshape(const LaunchBuilder& builder, const ImageShape& from, const ImageShape& to);
TensorId reshaped(LaunchBuilder& builder, TensorId tensor, const ImageShape& image);

TensorId selected(LaunchBuilder& builder, TensorId tensor, std::vector<int64_t> channels);

/// `tensor` has the image of `shape`. All ranges but the last rise.
TensorId sliced(LaunchBuilder& builder, TensorId tensor, Shape shape, std::vector<Range> ranges);

/// `LaunchBuilder::join`, and then the gaps between the parts' channels are closed.
TensorId joined(LaunchBuilder& builder, const std::vector<LaunchBuilder::Part>& parts,
                ImageAxis axis);

/// `pad` adds to no axis but the last three. Its borders are tensors, which are joined on.
TensorId padded(LaunchBuilder& builder, TensorId tensor, const Pad& pad);

// The rest need one image to an element.

/// As numpy.tile, for a tensor that has the image of `shape`.
TensorId repeated(LaunchBuilder& builder, TensorId tensor, Shape shape, const Shape& times);

/// These two put a tensor into WGT, which all batch lanes share, and so need LOG_BATCH to be 0.
TensorId packed(LaunchBuilder& builder, TensorId tensor);
/// Exchanges the width and the channels.
TensorId swapped(LaunchBuilder& builder, TensorId tensor);

/// A transpose with as few axes as can be: none has the size 1, and none stays behind its
/// neighbour.
struct Permutation {
  Permutation(const Shape& sizes, const Axes& order);

  /// How many of the last axes it treats as a pixel's channels, and only reorders among themselves.
  /// If none, it swaps pixels with channels.
  int64_t channel_axes(int64_t block) const;
  /// How many matrices that takes.
  int64_t swapped_matrices(int64_t block) const;
  /// The image to give it, for a tensor that has so many channels now.
  ImageShape input_image(int64_t channels, int64_t block) const;

  Shape shape;
  Axes axes;
};

TensorId transposed(LaunchBuilder& builder, TensorId tensor, const Permutation& permutation);

}  // namespace vtakit::compiler
