#include "float/image.hpp"

#include <algorithm>

namespace vtakit::simd {
namespace {

/// The channels of one block, for a run of pixels.
void copy_block(const Kernels& kernels, const float* from, const Layout& source, float* to,
                const Layout& target, int64_t pixels, int64_t channels) {
  if (source.column == 1 && target.lane == 1) {
    kernels.transpose(from, source.lane, to, target.column, channels, pixels);
  } else if (source.lane == 1 && target.column == 1) {
    kernels.transpose(from, source.column, to, target.lane, pixels, channels);
  } else {
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      for (int64_t lane = 0; lane < channels; ++lane) {
        to[pixel * target.column + lane * target.lane] =
            from[pixel * source.column + lane * source.lane];
      }
    }
  }
}

}  // namespace

Layout Layout::of(const Indexing& indexing, ImageOrder order) {
  const auto& [shape, steps, offset] = indexing;
  switch (order) {
    case ImageOrder::nchw:
      return {offset, steps[0], steps[2], steps[3], channel_block * steps[1], steps[1]};
    case ImageOrder::nchwc: return {offset, steps[0], steps[2], steps[3], steps[1], steps[4]};
    default: return {offset, steps[0], steps[1], steps[2], channel_block * steps[3], steps[3]};
  }
}

void copy_band(const Kernels& kernels, const Image<const float>& from, const Image<float>& to,
               const ImageShape& shape, const Band& band) {
  const auto has_no_gaps = [&](const Layout& layout) {
    return layout.row == shape.width * layout.column;
  };
  const int64_t rows = has_no_gaps(from.layout) && has_no_gaps(to.layout) ? band.rows.count : 1;
  for (int64_t image = band.images.first; image < band.images.end(); ++image) {
    for (int64_t row = band.rows.first; row < band.rows.end(); row += rows) {
      for (int64_t channel = 0; channel < shape.channels; channel += channel_block) {
        const auto start = [&](const auto& side) {
          return side.data +
                 (side.layout.of_pixel(image, row, 0) + side.layout.of_channel(channel));
        };
        copy_block(kernels, start(from), from.layout, start(to), to.layout, rows * shape.width,
                   std::min(channel_block, shape.channels - channel));
      }
    }
  }
}

Image<float> Scratch::hold(const ImageShape& shape, const Band& band) {
  Layout layout{.block = channel_block, .lane = 1};
  // An odd number of cache lines, so that the pixels spread over all sets of the cache.
  layout.column = shape.channels < channel_block
                      ? shape.channels
                      : (ceil_div(shape.channels, channel_block) | 1) * channel_block;
  layout.row = shape.width * layout.column;
  layout.image = band.rows.count * layout.row;
  layout.origin = -layout.of_pixel(band.images.first, band.rows.first, 0);
  values_.resize(std::max(std::ssize(values_), band.images.count * layout.image));
  return {values_.data(), layout};
}

}  // namespace vtakit::simd
