#include "vtakit/runtime/reference.hpp"

#include <algorithm>

#include "arithmetic/fixed_point.hpp"

namespace vtakit {
namespace {

/// Like the device's accumulators, sums wrap at 32 bits.
int32_t wrap(int64_t value) { return static_cast<int32_t>(value); }

/// The input place that an output reads through a tap, along one axis; negative if there is none.
int64_t source_of(bool transposed, int64_t output, int64_t stride, int64_t tap_offset) {
  if (!transposed) return output * stride + tap_offset;
  return (output - tap_offset) % stride == 0 ? (output - tap_offset) / stride : -1;
}

struct Place {
  int64_t image = 0;
  int64_t row = 0;
  int64_t column = 0;
  int64_t filter = 0;
};

/// The sum of `product(index of the input, index of the weight)` over one output's window.
template <class Sum>
Sum window_sum(const ConvolutionShape& layer, const Place& place, const auto& product) {
  const auto [batch, height, width, channels] = layer.input;
  const auto [kernel, stride, dilation, padding] = layer.window;
  const auto [image, row, column, filter] = place;
  const int64_t depth = layer.channels_per_group();
  const int64_t first_channel = filter / layer.filters_per_group() * depth;
  Sum sum = 0;
  for (int64_t i = 0; i < kernel.height; ++i) {
    for (int64_t j = 0; j < kernel.width; ++j) {
      const int64_t y =
          source_of(layer.transposed, row, stride.height, i * dilation.height - padding.top);
      const int64_t x =
          source_of(layer.transposed, column, stride.width, j * dilation.width - padding.left);
      if (y < 0 || y >= height || x < 0 || x >= width) continue;
      const int64_t pixel = ((image * height + y) * width + x) * channels + first_channel;
      const int64_t tap = ((filter * kernel.height + i) * kernel.width + j) * depth;
      for (int64_t c = 0; c < depth; ++c) sum += product(pixel + c, tap + c);
    }
  }
  return sum;
}

/// NHWC, with `value(place)` for each element.
template <class Output>
Tensor<Output> each_output(const ImageShape& shape, const auto& value) {
  auto output = Tensor<Output>::zeros(shape.shape());
  auto next = output.values.begin();
  for (int64_t image = 0; image < shape.batch; ++image) {
    for (int64_t row = 0; row < shape.height; ++row) {
      for (int64_t column = 0; column < shape.width; ++column) {
        for (int64_t filter = 0; filter < shape.channels; ++filter) {
          *next++ = static_cast<Output>(value(Place{image, row, column, filter}));
        }
      }
    }
  }
  return output;
}

template <class Stage, class Finish>
auto convolve(const Convolution& layer, const Stage& stage, const Tensor<int8_t>& input,
              Finish finish) {
  validate(layer, stage);
  check_shape(input, layer.input.shape(), "the input");
  const ConvolutionShape shape = layer.shape();
  return each_output<typename Stage::Output>(shape.output(), [&](const Place& place) {
    const int32_t weight_zero_point = layer.weight_zero_point(place.filter);
    const auto product = [&](int64_t pixel, int64_t tap) {
      return (input.values[pixel] - layer.input_zero_point) *
             (layer.weights.values[tap] - weight_zero_point);
    };
    return finish(wrap(window_sum<uint32_t>(shape, place, product)), place.filter);
  });
}

}  // namespace

Tensor<int8_t> reference_convolution(const Convolution& layer, const Rescale& stage,
                                     const Tensor<int8_t>& input) {
  return convolve(layer, stage, input, [&](int64_t sum, int64_t filter) {
    const int64_t scaled = Multiplier::from(stage.scale_of(filter), stage.rounding)
                               .apply(wrap(sum + layer.bias_of(filter)));
    return std::clamp<int64_t>(stage.zero_point + scaled, stage.clamp.min, stage.clamp.max);
  });
}

Tensor<int8_t> reference_convolution(const Convolution& layer, const Shift& stage,
                                     const Tensor<int8_t>& input) {
  return convolve(layer, stage, input, [&](int64_t sum, int64_t filter) {
    return std::clamp(wrap((sum >> stage.bits) + layer.bias_of(filter)), stage.clamp.min,
                      stage.clamp.max);
  });
}

Tensor<int32_t> reference_convolution(const Convolution& layer, const RawSums& stage,
                                      const Tensor<int8_t>& input) {
  return convolve(layer, stage, input,
                  [&](int64_t sum, int64_t filter) { return wrap(sum + layer.bias_of(filter)); });
}

Tensor<float> reference_convolution(const FloatConvolution& layer, const Tensor<float>& input) {
  validate(layer);
  check_shape(input, layer.input.shape(), "the input");
  const ConvolutionShape shape = layer.shape();
  const auto product = [&](int64_t pixel, int64_t tap) {
    return double{input.values[pixel]} * layer.weights.values[tap];
  };
  return each_output<float>(shape.output(), [&](const Place& place) {
    const double bias = layer.bias.empty() ? 0 : layer.bias[place.filter];
    return std::clamp<double>(bias + window_sum<double>(shape, place, product), layer.clip.min,
                              layer.clip.max);
  });
}

}  // namespace vtakit
