#pragma once

#include <optional>
#include <span>

#include "place/batch_lanes.hpp"
#include "place/views.hpp"
#include "tile/memory_box.hpp"
#include "vtakit/isa/config.hpp"
#include "vtakit/isa/uop.hpp"
#include "windows/window_axis.hpp"

namespace vtakit::compiler {

/// A part of a tensor that is in a buffer at one time, as [row][column][channel block].
struct Tile {
  /// Counted in groups of those that share an element.
  int64_t image = 0;
  Slice rows;
  Slice columns;
  Slice blocks;

  int64_t pixels() const { return rows.count * columns.count; }
  /// Counted from the tile's first entry; the arguments count from the tensor's corner.
  int64_t entry_of(int64_t row, int64_t column, int64_t block) const {
    return ((row - rows.first) * columns.count + column - columns.first) * blocks.count + block -
           blocks.first;
  }
};

/// How an NHWC tensor lies in its array: [plane][image][row][column][channel block], each
/// element being [batch lane][channel]. A plane holds one byte of every value. Lanes beyond the
/// tensor's images or channels hold anything, or other samples.
class TensorLayout {
 public:
  /// A dense one, from the array's start.
  TensorLayout(const ImageShape& shape, const Config& config, BatchLanes lanes, ArrayId array = {});

  ArrayId array() const { return array_; }
  int64_t first_element() const { return first_element_; }
  const ImageShape& shape() const { return shape_; }
  int64_t images() const { return ceil_div(shape_.batch, images_in_element_); }
  int64_t blocks() const { return ceil_div(shape_.channels, block_); }
  int64_t plane_elements() const { return plane_stride_; }

  /// The corner's image and channel must each begin an element.
  TensorLayout crop(const ImageShape& corner, const ImageShape& shape) const;
  TensorLayout sampled(const Range& rows, const Range& columns) const;
  /// Repeats a single image, row, column or block.
  TensorLayout broadcast(const ImageShape& shape) const;
  /// Where images share an element, these three must leave them in their places.
  TensorLayout sampled_images(const Range& images) const;
  TensorLayout reordered(const PixelOrder& order) const;
  /// One row of pixels by channels, counted through all the images.
  TensorLayout matrix(int64_t number) const;
  int64_t matrices() const { return shape_.batch * shape_.height; }
  /// Breaks a single row into the rows of `shape`, unless that is its shape already.
  TensorLayout folded(const ImageShape& shape) const;
  /// All pixels of all images in one row, if they are evenly spaced.
  std::optional<TensorLayout> flattened() const;

  ArrayPart part_of(const Tile& tile, int64_t plane = 0) const;
  /// A tile of what may be broadcast, with each element once.
  struct DistinctPart {
    ArrayPart part;
    /// How far apart the tile's rows and its columns lie in that part.
    Factors pixels;
    bool has_each_block = true;
  };
  DistinctPart distinct_part_of(const Tile& tile) const;
  /// Covers the channel blocks `among` with tiles of at most the given size, blocks innermost.
  void for_each_tile(Slice among, int64_t tile_blocks, Extent tile_pixels,
                     const std::function<void(const Tile&)>& visit) const;

  void write(std::span<const std::byte> values, std::span<uint8_t> array) const;
  /// `values` gets a byte from each of its planes for each value, the lowest first.
  void read(std::span<const uint8_t> array, std::span<std::byte> values) const;

 private:
  MemoryBox box(const Tile& tile, int64_t plane = 0) const;
  /// Calls `copy(index, address, count)` for each run of channels of the first plane.
  template <class Copy>
  void for_each_run(Copy copy) const;

  ImageShape shape_;
  int64_t batch_lanes_;
  int64_t images_in_element_;
  int64_t block_;
  ArrayId array_;
  int64_t first_element_ = 0;
  int64_t block_stride_ = 1;
  int64_t column_stride_;
  int64_t row_stride_;
  int64_t image_stride_;
  int64_t plane_stride_;
};

/// Flattens all of them or none, for a layer that treats each pixel by itself. Tiles can then span
/// rows and images.
void flatten_together(const std::vector<TensorLayout*>& tensors);

}  // namespace vtakit::compiler
