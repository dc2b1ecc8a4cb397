#pragma once

#include <memory>
#include <optional>

#include "vtakit/runtime/float_layer.hpp"
#include "vtakit/runtime/image_order.hpp"
#include "vtakit/runtime/view.hpp"

namespace vtakit {

enum class FloatKernel : uint8_t {
  /// For few channels in a group, as in a first layer. It reads any order in place.
  direct,
  general,
  pointwise,
  depthwise,
};

std::string_view name_of(FloatKernel kernel);

struct FloatRun {
  ImageOrder order = ImageOrder::nhwc;
  /// By default the input's.
  std::optional<ImageOrder> output_order;
  /// Adds what the output holds to each sum, before the clip.
  bool accumulates = false;
};

/// A float32 convolution on the host, with its weights packed for this CPU's vectors.
class CompiledFloatConvolution {
 public:
  /// Throws InputError for a layer that is inconsistent or over a limit.
  explicit CompiledFloatConvolution(const FloatConvolution& layer);
  /// A layer, mostly a depthwise one, and the pointwise layer that reads it. What passes between
  /// them stays in the cache.
  CompiledFloatConvolution(const FloatConvolution& first, const FloatConvolution& pointwise);
  CompiledFloatConvolution(CompiledFloatConvolution&& other) noexcept;
  CompiledFloatConvolution& operator=(CompiledFloatConvolution&& other) noexcept;
  ~CompiledFloatConvolution();

  Tensor<float> run(const View<const float>& input, const FloatRun& how = {});
  /// Changes the elements of `output`, and no other byte of its array. The two may overlap.
  void run(const View<const float>& input, const View<float>& output, const FloatRun& how = {});

  const ImageShape& input() const;
  const ImageShape& output() const;
  /// That of the first layer.
  FloatKernel kernel() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace vtakit
