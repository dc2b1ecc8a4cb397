#pragma once

#include "vtakit/runtime/convolution_layer.hpp"
#include "vtakit/runtime/float_layer.hpp"

namespace vtakit {

/// What a convolution means, in plain loops on the host. For checking the device and the
/// tuned kernels, never for standing in for them.
Tensor<int8_t> reference_convolution(const Convolution& layer, const Rescale& stage,
                                     const Tensor<int8_t>& input);
Tensor<int8_t> reference_convolution(const Convolution& layer, const Shift& stage,
                                     const Tensor<int8_t>& input);
Tensor<int32_t> reference_convolution(const Convolution& layer, const RawSums& stage,
                                      const Tensor<int8_t>& input);
/// It sums in double.
Tensor<float> reference_convolution(const FloatConvolution& layer, const Tensor<float>& input);

}  // namespace vtakit
