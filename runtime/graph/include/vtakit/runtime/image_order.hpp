#pragma once

#include "vtakit/runtime/tensor.hpp"

namespace vtakit {

inline constexpr int64_t channel_block = 16;

enum class ImageOrder : uint8_t {
  nhwc,
  nchw,
  /// batch x blocks x height x width x `channel_block`, for float32 only. The lanes after the last
  /// channel are neither read nor written.
  nchwc,
};

inline Shape shape_in(ImageOrder order, const ImageShape& image) {
  const auto [batch, height, width, channels] = image;
  switch (order) {
    case ImageOrder::nchw: return {batch, channels, height, width};
    case ImageOrder::nchwc:
      return {batch, ceil_div(channels, channel_block), height, width, channel_block};
    case ImageOrder::nhwc: break;
  }
  return image.shape();
}

}  // namespace vtakit
