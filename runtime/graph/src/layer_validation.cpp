#include <cmath>

#include <fmt/format.h>

#include "check_limit.hpp"
#include "vtakit/runtime/convolution_layer.hpp"
#include "vtakit/runtime/float_layer.hpp"

namespace vtakit {
namespace {

void check_count(const char* what, std::size_t count, int64_t filters) {
  if (static_cast<int64_t>(count) != filters) {
    throw InputError(fmt::format("there are {} {} for {} filters", count, what, filters));
  }
}

void validate_stage(const Rescale& rescale, int64_t filters) {
  if (rescale.scales.size() != 1) check_count("scales", rescale.scales.size(), filters);
  for (const double scale : rescale.scales) {
    if (!std::isfinite(scale) || scale < 0) {
      throw InputError(fmt::format("a scale is {}, but must be finite and not negative", scale));
    }
  }
  check_range("the output's zero point", rescale.zero_point, -128, 127);
  validate(rescale.clamp);
}

void validate_stage(const Shift& shift, int64_t /*filters*/) {
  check_range("the shift", shift.bits, 0, 31);
  validate(shift.clamp);
}

void validate_stage(const RawSums& /*raw*/, int64_t /*filters*/) {}

template <class Layer>
void validate_sizes(const Layer& layer) {
  element_count(layer.input.shape());
  const Shape& kernel = layer.weights.shape;
  if (kernel.size() != 4) {
    throw InputError(
        fmt::format("the weights have the shape {}, not filters x height x width x channels",
                    to_string(kernel)));
  }
  if (layer.groups < 1 || layer.input.channels % layer.groups != 0 ||
      kernel[0] % layer.groups != 0) {
    throw InputError(fmt::format("{} channels and {} filters do not divide into {} groups",
                                 layer.input.channels, kernel[0], layer.groups));
  }
  check_shape(layer.weights, {kernel[0], kernel[1], kernel[2], layer.input.channels / layer.groups},
              "the weight tensor");
  if (!layer.transposed && layer.output_padding != Extent{0, 0}) {
    throw InputError("only a transposed layer can have output padding");
  }
  element_count(layer.output().shape());
  if (!layer.bias.empty()) check_count("biases", layer.bias.size(), kernel[0]);
}

}  // namespace

void validate(const Convolution& layer, const OutputStage& stage) {
  validate_sizes(layer);
  check_range("the input's zero point", layer.input_zero_point, -128, 127);
  if (layer.weight_zero_points.size() > 1) {
    check_count("weight zero points", layer.weight_zero_points.size(), layer.filters());
  }
  for (const int32_t zero_point : layer.weight_zero_points) {
    check_range("a weight zero point", zero_point, -128, 127);
  }
  std::visit([&](const auto& chosen) { validate_stage(chosen, layer.filters()); }, stage);
}

void validate(const Rescale& stage, int64_t filters) { validate_stage(stage, filters); }

void validate(const Clip& clip) {
  if (clip.min <= clip.max) return;
  throw InputError(fmt::format("nothing lies between the bounds {} and {}", clip.min, clip.max));
}

void validate(const FloatConvolution& layer) {
  validate_sizes(layer);
  validate(layer.clip);
  check_limit("the number of multiplications", layer.shape().macs(), 1, max_float_macs);
}

}  // namespace vtakit
