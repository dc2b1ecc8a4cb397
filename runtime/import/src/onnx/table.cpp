#include "onnx/table.hpp"

#include <algorithm>

#include "onnx/translations.hpp"

namespace vtakit::onnx {
namespace {

using enum AxisUse;
using Unary = Flow (*)(Call&, const Flow&);

template <Unary Operation>
Flow of_float(Call& call) {
  return Operation(call, call.input(0, {DataType::float32}));
}

/// A QLinear operator is its float twin between DequantizeLinear and QuantizeLinear.
template <Unary Operation>
Flow qlinear(Call& call) {
  const Flow y = Operation(call, dequantize(call, 0, 1));
  return quantize(call, y, 3, call.input(0).type);
}

template <Arithmetic Kind>
Flow binary(Call& call) {
  const Flow& a = call.input(0);
  return calculate(call, Kind, a, call.input(1));
}

template <Arithmetic Kind>
Flow qlinear_binary(Call& call) {
  const Flow a = dequantize(call, 0, 1);
  const Flow y = calculate(call, Kind, a, dequantize(call, 3, 4));
  return quantize(call, y, 6, call.input(0).type);
}

constexpr std::string_view device = "device";
constexpr std::string_view host = "host";
constexpr std::string_view if_quantised = "device; host if float";
constexpr std::string_view if_absorbed = "device, for free; or host";
constexpr std::string_view on_import = "import";

constexpr std::string_view convolution_limits =
    "1-D or 2-D; constant weights, in float32 or in 8 bits with scales per tensor or per filter";
constexpr std::string_view dense_limits =
    "constant weights as the second input, in float32 or in 8 bits with scales per tensor or per "
    "output";
constexpr std::string_view pool_limits = "1-D or 2-D";
constexpr std::string_view quantization_limits =
    "int8 or uint8; constant scales, per channel for constants only; no blocks";

constexpr auto translations = std::to_array<Translation>({
    {"Add", binary<Arithmetic::add>, kept, if_quantised, "the inputs broadcast"},
    {"AveragePool", of_float<average_pool>, image, if_quantised,
     "1-D or 2-D; what ceil_mode adds is never counted"},
    {"BatchNormalization", of_float<batch_normalization>, kept, host,
     "one output, not in training mode; free behind a float layer"},
    {"Cast", cast, kept, host, "to float32, or to int8 or uint8 from those three; any constant"},
    {"Clip", clip, kept, if_absorbed, "constant bounds"},
    {"Concat", concat, kept, if_absorbed, ""},
    {"Constant", constant, other, on_import, "no strings or sparse tensors"},
    {"ConstantOfShape", constant_of_shape, other, on_import, "a constant shape"},
    {"Conv", conv, image, if_quantised, convolution_limits},
    {"ConvInteger", conv_integer, image, device,
     "as Conv; the input's zero point is constant or from DynamicQuantizeLinear"},
    {"ConvTranspose", conv_transpose, image, if_quantised, convolution_limits},
    {"DequantizeLinear", dequantize_linear, kept, if_absorbed,
     "as QuantizeLinear, and int32; on the host, a scale and zero point from "
     "DynamicQuantizeLinear"},
    {"Div", binary<Arithmetic::divide>, kept, host, "float32, or constant integers"},
    {"Dropout", dropout, kept, on_import, "not in training mode; no mask"},
    {"DynamicQuantizeLinear", dynamic_quantize_linear, kept, host, ""},
    {"Elu", of_float<elu>, kept, host, ""},
    {"Erf", of_float<erf>, kept, host, ""},
    {"Flatten", flatten, other, if_absorbed, ""},
    {"Floor", of_float<floor>, kept, host, ""},
    {"Gather", gather, other, host, "constant indices, in at most 64 runs of neighbours"},
    {"Gelu", of_float<gelu>, kept, host, ""},
    {"Gemm", gemm, other, if_quantised, dense_limits},
    {"GlobalAveragePool", of_float<global_average_pool>, image, if_quantised, pool_limits},
    {"GlobalMaxPool", global_max_pool, image, if_quantised, pool_limits},
    {"HardSigmoid", of_float<hard_sigmoid>, kept, host, ""},
    {"HardSwish", of_float<hard_swish>, kept, host, ""},
    {"Identity", identity, kept, on_import, ""},
    {"LeakyRelu", of_float<leaky_relu>, kept, host, ""},
    {"MatMul", mat_mul, other, if_quantised, dense_limits},
    {"MatMulInteger", mat_mul_integer, other, device,
     "as MatMul; the input's zero point is constant or from DynamicQuantizeLinear"},
    {"Max", binary<Arithmetic::maximum>, kept, host, "two inputs, which broadcast"},
    {"MaxPool", max_pool, image, if_quantised, "1-D or 2-D; no indices"},
    {"Min", binary<Arithmetic::minimum>, kept, host, "two inputs, which broadcast"},
    {"Mul", binary<Arithmetic::multiply>, kept, host, "the inputs broadcast"},
    {"Pad", pad, kept, if_absorbed, "the constant mode; constant pads and value"},
    {"QLinearConv", qlinear_conv, image, device, "as Conv"},
    {"QLinearMatMul", qlinear_mat_mul, other, device, "as MatMul"},
    {"QuantizeLinear", quantize_linear, kept, if_absorbed, quantization_limits},
    {"ReduceMax", reduce_max, other, if_quantised, "constant axes"},
    {"ReduceMean", of_float<reduce_mean>, other, if_quantised, "constant axes"},
    {"Relu", relu, kept, if_absorbed, ""},
    {"Reshape", reshape, other, if_absorbed, "a shape that follows from constants and shapes"},
    {"Resize", resize, kept, host, "the nearest mode; height and width; no extrapolation"},
    {"Shape", shape, other, on_import, ""},
    {"Sigmoid", of_float<sigmoid>, kept, host, ""},
    {"Slice", slice, kept, host, "constant bounds"},
    {"Softmax", of_float<softmax>, kept, host, ""},
    {"Split", split, kept, host, "constant sizes"},
    {"Squeeze", squeeze, other, if_absorbed, "constant axes"},
    {"Sub", binary<Arithmetic::subtract>, kept, host, "the inputs broadcast"},
    {"Sum", sum, kept, if_quantised, "as Add, of any number of inputs"},
    {"Tanh", of_float<tanh>, kept, host, ""},
    {"Transpose", transpose, other, if_absorbed, ""},
    {"Unsqueeze", unsqueeze, other, if_absorbed, "constant axes"},
    {"Upsample", upsample, kept, host, "as Resize"},
    {"com.microsoft.DequantizeLinear", dequantize_linear, kept, if_absorbed, "as ONNX's own"},
    {"com.microsoft.Gelu", of_float<gelu>, kept, host, ""},
    {"com.microsoft.QGemm", qgemm, other, device, "as Gemm"},
    {"com.microsoft.QLinearAdd", qlinear_binary<Arithmetic::add>, kept, device, ""},
    {"com.microsoft.QLinearAveragePool", qlinear<average_pool>, image, device,
     "1-D or 2-D; count_include_pad also counts what ceil_mode adds"},
    {"com.microsoft.QLinearConcat", qlinear_concat, kept, if_absorbed, ""},
    {"com.microsoft.QLinearGlobalAveragePool", qlinear<global_average_pool>, image, device,
     pool_limits},
    {"com.microsoft.QLinearLeakyRelu", qlinear<leaky_relu>, kept, host, ""},
    {"com.microsoft.QLinearMul", qlinear_binary<Arithmetic::multiply>, kept, host, ""},
    {"com.microsoft.QLinearSigmoid", qlinear<sigmoid>, kept, host, ""},
    {"com.microsoft.QLinearSoftmax", qlinear<softmax>, kept, host, ""},
    {"com.microsoft.QuantizeLinear", quantize_linear, kept, if_absorbed, "as ONNX's own"},
});

}  // namespace

const Translation* find_translation(std::string_view name) {
  const auto* found = std::ranges::find(translations, name, &Translation::name);
  return found != translations.end() ? found : nullptr;
}

}  // namespace vtakit::onnx

std::vector<vtakit::OperatorSupport> vtakit::onnx_operators() {
  std::vector<OperatorSupport> rows;
  rows.reserve(onnx::translations.size());
  for (const auto& entry : onnx::translations) {
    rows.push_back({entry.name, entry.runs_on, entry.limits});
  }
  return rows;
}
