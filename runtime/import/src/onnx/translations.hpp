#pragma once

// The translation of each operator. Those that take their operands as arguments serve both the
// float operator and its QLinear twin.

#include "onnx/call.hpp"

namespace vtakit::onnx {

// quantization.cpp

/// The real values of the integers of input `index`. Input `scale` is followed by the zero point.
/// A constant may have one of each for every index of `axis`.
Flow dequantize(Call& call, std::size_t index, std::size_t scale, std::optional<int64_t> axis = {});
/// The same with the scale 1.
Flow subtract_zero_point(Call& call, std::size_t index, std::optional<std::size_t> zero_point,
                         std::optional<int64_t> axis = {});
/// The reverse of `dequantize`. Without a zero point, the result is of `type`.
Flow quantize(Call& call, const Flow& x, std::size_t scale, DataType type,
              std::optional<int64_t> axis = {});
Flow quantize_linear(Call& call);
Flow dequantize_linear(Call& call);
Flow dynamic_quantize_linear(Call& call);
Flow cast(Call& call);

// convolutions.cpp and dense.cpp

/// Reads the attributes of a window over `image`, which has 1 or 2 axes besides N and C.
Window read_window(Call& call, const Flow& image, const Integers& kernel);
/// NCHW, with a height of 1 for NCW.
Flow as_nchw(const Flow& image);
/// The reverse, for a result that is to have the rank of `input`.
Flow with_rank_of(const Flow& input, const Flow& nchw);

Flow conv(Call& call);
Flow conv_integer(Call& call);
Flow qlinear_conv(Call& call);
Flow conv_transpose(Call& call);
Flow gemm(Call& call);
Flow qgemm(Call& call);
Flow mat_mul(Call& call);
Flow mat_mul_integer(Call& call);
Flow qlinear_mat_mul(Call& call);

// pools.cpp

Flow max_pool(Call& call);
Flow global_max_pool(Call& call);
Flow average_pool(Call& call, const Flow& x);
Flow global_average_pool(Call& call, const Flow& x);
Flow reduce_max(Call& call);
Flow reduce_mean(Call& call, const Flow& x);

// activations.cpp

Flow clip(Call& call);
Flow elu(Call& call, const Flow& x);
Flow erf(Call& call, const Flow& x);
Flow floor(Call& call, const Flow& x);
Flow gelu(Call& call, const Flow& x);
Flow hard_sigmoid(Call& call, const Flow& x);
Flow hard_swish(Call& call, const Flow& x);
Flow leaky_relu(Call& call, const Flow& x);
Flow relu(Call& call);
Flow sigmoid(Call& call, const Flow& x);
Flow softmax(Call& call, const Flow& x);
Flow tanh(Call& call, const Flow& x);

// arithmetic.cpp

Flow calculate(Call& call, Arithmetic kind, const Flow& a, const Flow& b);
Flow sum(Call& call);
Flow batch_normalization(Call& call, const Flow& x);

// moved.cpp

/// An operator whose result's elements are among those of its inputs, so that it does not matter
/// whether they are quantised before or after it. It works on the inputs' transposes by `axes`.
Flow moved(Call& call, const Operator& operation, const std::vector<Flow>& inputs,
           const Axes& axes);

// movement.cpp and resize.cpp

Flow concat(Call& call);
Flow qlinear_concat(Call& call);
Flow gather(Call& call);
Flow pad(Call& call);
Flow slice(Call& call);
Flow split(Call& call);
Flow resize(Call& call);
Flow upsample(Call& call);

// shapes.cpp

/// Whether each of `rank` axes is among `axes`, which may count from the end.
std::vector<bool> chosen_axes(const Integers& axes, std::size_t rank);
Flow constant(Call& call);
Flow constant_of_shape(Call& call);
Flow dropout(Call& call);
Flow flatten(Call& call);
Flow identity(Call& call);
Flow reshape(Call& call);
Flow shape(Call& call);
Flow squeeze(Call& call);
Flow transpose(Call& call);
Flow unsqueeze(Call& call);

}  // namespace vtakit::onnx
