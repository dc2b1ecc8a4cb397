#include "tile/tensor_layout.hpp"

#include <cstring>

namespace vtakit::compiler {

TensorLayout::TensorLayout(const ImageShape& shape, const Config& config, BatchLanes lanes,
                           ArrayId array)
    : shape_(shape),
      batch_lanes_(config.batch()),
      images_in_element_(images_in_element(lanes, config)),
      block_(config.block()),
      array_(array),
      column_stride_(blocks()),
      row_stride_(shape.width * column_stride_),
      image_stride_(shape.height * row_stride_),
      plane_stride_(images() * image_stride_) {}

TensorLayout TensorLayout::crop(const ImageShape& corner, const ImageShape& shape) const {
  TensorLayout result = *this;
  result.shape_ = shape;
  result.first_element_ = box({corner.batch / images_in_element_,
                               {corner.height},
                               {corner.width},
                               {corner.channels / block_}})
                              .first_element;
  return result;
}

TensorLayout TensorLayout::sampled(const Range& rows, const Range& columns) const {
  TensorLayout result = crop({0, rows.first, columns.first, 0},
                             {shape_.batch, rows.count, columns.count, shape_.channels});
  result.row_stride_ *= rows.count > 1 ? rows.step : 1;
  result.column_stride_ *= columns.count > 1 ? columns.step : 1;
  return result;
}

TensorLayout TensorLayout::broadcast(const ImageShape& shape) const {
  TensorLayout result = sampled({0, shape.height, shape_.height > 1 ? 1 : 0},
                                {0, shape.width, shape_.width > 1 ? 1 : 0});
  if (shape_.batch < shape.batch) result.image_stride_ = 0;
  if (shape_.channels < shape.channels) result.block_stride_ = 0;
  result.shape_ = shape;
  return result;
}

TensorLayout TensorLayout::sampled_images(const Range& images) const {
  TensorLayout result =
      crop({images.first, 0, 0, 0}, {images.count, shape_.height, shape_.width, shape_.channels});
  result.image_stride_ *= images.count > 1 ? images.step : 1;
  return result;
}

TensorLayout TensorLayout::reordered(const PixelOrder& order) const {
  const Shape sizes = shape_.shape();
  const std::array strides{image_stride_, row_stride_, column_stride_};
  TensorLayout result = *this;
  result.shape_ = {sizes[order[0]], sizes[order[1]], sizes[order[2]], shape_.channels};
  result.image_stride_ = strides[order[0]];
  result.row_stride_ = strides[order[1]];
  result.column_stride_ = strides[order[2]];
  return result;
}

TensorLayout TensorLayout::matrix(int64_t number) const {
  return crop({number / shape_.height, number % shape_.height, 0, 0},
              {1, 1, shape_.width, shape_.channels});
}

TensorLayout TensorLayout::folded(const ImageShape& shape) const {
  TensorLayout result = *this;
  if (shape != shape_) result.row_stride_ = shape.width * column_stride_;
  result.shape_ = shape;
  return result;
}

std::optional<TensorLayout> TensorLayout::flattened() const {
  MemoryBox::Axis pixels{shape_.width, column_stride_};
  if (!pixels.absorb({shape_.height, row_stride_}) || !pixels.absorb({images(), image_stride_})) {
    return std::nullopt;
  }
  TensorLayout result = *this;
  result.shape_ = {images_in_element_, 1, pixels.count, shape_.channels};
  result.column_stride_ = pixels.stride;
  return result;
}

ArrayPart TensorLayout::part_of(const Tile& tile, int64_t plane) const {
  return {array_, box(tile, plane)};
}

TensorLayout::DistinctPart TensorLayout::distinct_part_of(const Tile& tile) const {
  MemoryBox once = box(tile);
  if (row_stride_ == 0) once.outer = {};
  if (column_stride_ == 0) once.middle = {};
  if (block_stride_ == 0) once.run_length = 1;
  return {{array_, once},
          {row_stride_ == 0 ? 0 : once.middle.count * once.run_length,
           column_stride_ == 0 ? 0 : once.run_length},
          block_stride_ != 0};
}

MemoryBox TensorLayout::box(const Tile& tile, int64_t plane) const {
  return {
      .first_element = first_element_ + plane * plane_stride_ + tile.image * image_stride_ +
                       tile.rows.first * row_stride_ + tile.columns.first * column_stride_ +
                       tile.blocks.first * block_stride_,
      .outer = {tile.rows.count, row_stride_},
      .middle = {tile.columns.count, column_stride_},
      .run_length = tile.blocks.count,
  };
}

void TensorLayout::for_each_tile(Slice among, int64_t tile_blocks, Extent tile_pixels,
                                 const std::function<void(const Tile&)>& visit) const {
  for (int64_t image = 0; image < images(); ++image) {
    for (const Slice& rows : cut({0, shape_.height}, tile_pixels.height)) {
      for (const Slice& columns : cut({0, shape_.width}, tile_pixels.width)) {
        for (const Slice& part : cut(among, tile_blocks)) visit({image, rows, columns, part});
      }
    }
  }
}

template <class Copy>
void TensorLayout::for_each_run(Copy copy) const {
  const int64_t lanes = batch_lanes_ * block_;
  // With one batch lane, a pixel's blocks follow each other without a gap.
  const int64_t run = batch_lanes_ == 1 ? shape_.channels : block_;
  int64_t index = 0;
  for (int64_t image = 0; image < shape_.batch; ++image) {
    for (int64_t y = 0; y < shape_.height; ++y) {
      const int64_t row = box({image / images_in_element_, {y}}).first_element * lanes +
                          image % images_in_element_ * block_;
      for (int64_t x = 0; x < shape_.width; ++x, index += shape_.channels) {
        for (int64_t channel = 0; channel < shape_.channels; channel += run) {
          copy(index + channel, row + x * column_stride_ * lanes + channel * batch_lanes_,
               std::min(run, shape_.channels - channel));
        }
      }
    }
  }
}

void TensorLayout::write(std::span<const std::byte> values, std::span<uint8_t> array) const {
  for_each_run([&](int64_t index, int64_t address, int64_t count) {
    std::memcpy(&array[address], &values[index], count);
  });
}

void TensorLayout::read(std::span<const uint8_t> array, std::span<std::byte> values) const {
  const int64_t planes = std::ssize(values) / element_count(shape_.shape());
  const int64_t plane_bytes = plane_stride_ * batch_lanes_ * block_;
  for_each_run([&](int64_t index, int64_t address, int64_t count) {
    if (planes == 1) {
      std::memcpy(&values[index], &array[address], count);
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t plane = 0; plane < planes; ++plane) {
        values[(index + i) * planes + plane] = std::byte{array[address + plane * plane_bytes + i]};
      }
    }
  });
}

void flatten_together(const std::vector<TensorLayout*>& tensors) {
  const auto is_even = [](const TensorLayout* tensor) { return tensor->flattened().has_value(); };
  if (!std::ranges::all_of(tensors, is_even)) return;
  for (TensorLayout* tensor : tensors) *tensor = *tensor->flattened();
}

}  // namespace vtakit::compiler
