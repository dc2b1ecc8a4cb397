#pragma once

#include "float/kernels.hpp"
#include "vtakit/base/aligned_vector.hpp"
#include "vtakit/runtime/image_order.hpp"
#include "vtakit/runtime/view.hpp"
#include "windows/window_axis.hpp"

namespace vtakit::simd {

/// Where the values of an image lie, in any of the orders.
struct Layout {
  int64_t origin = 0;
  int64_t image = 0;
  int64_t row = 0;
  int64_t column = 0;
  /// From one `channel_block` to the next, and within one.
  int64_t block = 0;
  int64_t lane = 0;

  static Layout of(const Indexing& indexing, ImageOrder order);

  int64_t of_pixel(int64_t image_index, int64_t row_index, int64_t column_index) const {
    return origin + image_index * image + row_index * row + column_index * column;
  }
  int64_t of_channel(int64_t channel) const {
    return channel / channel_block * block + channel % channel_block * lane;
  }
  /// Whether all channels are equally far apart.
  bool is_unblocked() const { return block == channel_block * lane; }
};

template <class T>
struct Image {
  T* data = nullptr;
  Layout layout;

  operator Image<const T>() const { return {data, layout}; }
};

/// Whole rows of some images.
struct Band {
  Slice images;
  Slice rows;
};

void copy_band(const Kernels& kernels, const Image<const float>& from, const Image<float>& to,
               const ImageShape& shape, const Band& band);

/// Memory for one band of an image at a time, in an order that suits every kernel.
class Scratch {
 public:
  /// The band's rows keep their numbers.
  Image<float> hold(const ImageShape& shape, const Band& band);

 private:
  AlignedVector<float> values_;
};

}  // namespace vtakit::simd
