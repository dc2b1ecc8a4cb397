#include <algorithm>

#include <fmt/format.h>

#include "float/packed_layer.hpp"

namespace vtakit {
namespace {

/// A band's input and output should stay in the second cache while each set of filters passes.
constexpr int64_t band_floats = int64_t{1} << 16;
/// Fewer pixels would not repay reading the weights again.
constexpr int64_t band_pixels = 192;

std::vector<simd::Band> bands_of(const ImageShape& output, int64_t floats_a_row) {
  const int64_t rows = std::max(band_floats / floats_a_row, ceil_div(band_pixels, output.width));
  std::vector<simd::Band> bands;
  const int64_t images = std::max<int64_t>(rows / output.height, 1);
  for (const Slice some_images : cut({0, output.batch}, even_size(output.batch, images))) {
    for (const Slice some_rows : cut({0, output.height}, even_size(output.height, rows))) {
      bands.push_back({some_images, some_rows});
    }
  }
  return bands;
}

}  // namespace

std::string_view name_of(FloatKernel kernel) {
  constexpr std::array names{"direct", "general", "pointwise", "depthwise"};
  return names[static_cast<std::size_t>(kernel)];
}

struct CompiledFloatConvolution::Parts {
  explicit Parts(std::initializer_list<const FloatConvolution*> chain) {
    int64_t floats = 0;
    for (const FloatConvolution* layer : chain) {
      validate(*layer);
      output = layers.emplace_back(*layer, kernels).shape().output();
      floats += element_count(layer->input.shape());
    }
    floats += element_count(output.shape());
    bands = bands_of(output, floats / (output.batch * output.height));
  }

  void run_band(simd::Image<const float> source, const simd::Image<float>& target,
                const simd::Band& band, bool accumulates) {
    const simd::PackedLayer& last = layers.back();
    if (layers.size() > 1) {
      const simd::Image<float> between = between_layers.hold(last.shape().input, band);
      layers.front().run(source, between, band, false);
      source = between;
    }
    if (last.can_write(target.layout)) return last.run(source, target, band, accumulates);
    const simd::Image<float> results = before_output.hold(output, band);
    if (accumulates) copy_band(kernels, target, results, output, band);
    last.run(source, results, band, accumulates);
    copy_band(kernels, results, target, output, band);
  }

  simd::Kernels kernels = simd::best_kernels();
  std::vector<simd::PackedLayer> layers;
  ImageShape output;
  std::vector<simd::Band> bands;
  simd::Scratch after_input;
  simd::Scratch between_layers;
  simd::Scratch before_output;
};

CompiledFloatConvolution::CompiledFloatConvolution(const FloatConvolution& layer)
    : parts_(std::make_unique<Parts>(std::initializer_list{&layer})) {}

CompiledFloatConvolution::CompiledFloatConvolution(const FloatConvolution& first,
                                                   const FloatConvolution& pointwise)
    : parts_(std::make_unique<Parts>(std::initializer_list{&first, &pointwise})) {
  if (!pointwise.shape().is_pointwise()) {
    throw InputError("the second layer of a pair must be 1x1, without a stride or padding");
  }
  if (pointwise.input != first.output()) {
    throw InputError(fmt::format("the first layer gives {}, but the second takes {}",
                                 to_string(first.output().shape()),
                                 to_string(pointwise.input.shape())));
  }
}

CompiledFloatConvolution::CompiledFloatConvolution(CompiledFloatConvolution&& other) noexcept =
    default;
CompiledFloatConvolution& CompiledFloatConvolution::operator=(
    CompiledFloatConvolution&& other) noexcept = default;
CompiledFloatConvolution::~CompiledFloatConvolution() = default;

const ImageShape& CompiledFloatConvolution::input() const {
  return parts_->layers.front().shape().input;
}
const ImageShape& CompiledFloatConvolution::output() const { return parts_->output; }
FloatKernel CompiledFloatConvolution::kernel() const { return parts_->layers.front().kernel(); }

Tensor<float> CompiledFloatConvolution::run(const View<const float>& input, const FloatRun& how) {
  auto result = Tensor<float>::zeros(shape_in(how.output_order.value_or(how.order), output()));
  run(input, result, how);
  return result;
}

void CompiledFloatConvolution::run(const View<const float>& input, const View<float>& output,
                                   const FloatRun& how) {
  Parts& parts = *parts_;
  const ImageShape& input_shape = this->input();
  const ImageOrder output_order = how.output_order.value_or(how.order);
  input.indexing.check(shape_in(how.order, input_shape), "the input");
  output.indexing.check(shape_in(output_order, parts.output), "the output");
  output.indexing.check_distinct();

  simd::Image<const float> source{input.data, simd::Layout::of(input.indexing, how.order)};
  if (!parts.layers.front().reads_well(source.layout) || may_overlap(input, output)) {
    const simd::Band all{{0, input_shape.batch}, {0, input_shape.height}};
    const simd::Image<float> copy = parts.after_input.hold(input_shape, all);
    copy_band(parts.kernels, source, copy, input_shape, all);
    source = copy;
  }
  const simd::Image<float> target{output.data, simd::Layout::of(output.indexing, output_order)};
  for (const simd::Band& band : parts.bands) parts.run_band(source, target, band, how.accumulates);
}

}  // namespace vtakit
