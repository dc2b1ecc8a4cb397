#include <algorithm>
#include <cmath>
#include <numbers>

#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

LazyTensor each(OperatorReader& op, const LazyTensor& x, std::function<float(float)> function) {
  return mapped(op.builder(), x, std::move(function), op.label());
}

/// As in ONNX, `most` prevails if the two cross.
LazyTensor bounded(OperatorReader& op, const LazyTensor& x, float least, float most) {
  GraphBuilder& builder = op.builder();
  const auto clamp = [=](float real) { return std::min(std::max(real, least), most); };
  if (!is_byte(x.type)) return clamped(x, {clamp(-infinity), clamp(infinity)}, op.label());
  // So PyTorch narrows the range of quantised values.
  const Quantization whole{1, stored_zero(x.type), Rounding::onnx};
  builder.charge(sizeof(Lookup::table));
  const ValueId result =
      builder.add(Lookup::of_real(clamp, whole, whole), {value_of(builder, *x.storage)}, op.label(),
                  {}, x.quantization);
  LazyTensor y = x.with_storage(x.type, result, op.label());
  y.quantization = x.quantization;
  return y;
}

float ramp(float real, float slope, float offset) {
  return std::clamp(slope * real + offset, 0.0F, 1.0F);
}

LazyTensor clip(OperatorReader& op) {
  const LazyTensor& x = op.float_or_bytes(0);
  const auto bound = [&](std::string_view name, std::size_t index, float otherwise) {
    if (op.has(index)) return static_cast<float>(op.number(index, x.type));
    return op.attribute<float>(name, otherwise);
  };
  return bounded(op, x, bound("min", 1, -infinity), bound("max", 2, infinity));
}

LazyTensor elu(OperatorReader& op, const LazyTensor& x) {
  const auto alpha = op.attribute<float>("alpha", 1);
  return each(op, x, [alpha](float v) { return v < 0 ? alpha * std::expm1(v) : v; });
}

LazyTensor erf(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return std::erf(v); });
}

LazyTensor exponential(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return std::exp(v); });
}

LazyTensor logarithm(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return std::log(v); });
}

LazyTensor magnitude(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return std::abs(v); });
}

LazyTensor reciprocal(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return 1 / v; });
}

LazyTensor power(OperatorReader& op, const LazyTensor& x) {
  using enum DataType;
  if (x.is_constant && element_count(x.shape) == 1 && op.input(1).type == float32) {
    const auto number = static_cast<float>(op.number(0, float32));
    const LazyTensor& y = op.input(1);
    return each(op, reshaped(y, broadcast_shape(x.shape, y.shape)),
                [number](float v) { return std::pow(number, v); });
  }
  const std::vector<double> exponents = op.numbers(1, {float32, int32, int64});
  if (exponents.size() != 1) throw UnsupportedError("its exponent must be a single number");
  const LazyTensor base = reshaped(x, broadcast_shape(x.shape, op.input(1).shape));
  const auto exponent = static_cast<float>(exponents.front());
  // As ONNX Runtime rounds them.
  if (exponent == 2) return each(op, base, [](float v) { return v * v; });
  if (exponent == 3) return each(op, base, [](float v) { return v * v * v; });
  return each(op, base, [exponent](float v) { return std::pow(v, exponent); });
}

LazyTensor root(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return std::sqrt(v); });
}

LazyTensor floor(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return std::floor(v); });
}

LazyTensor gelu(OperatorReader& op, const LazyTensor& x) {
  using std::numbers::inv_sqrtpi_v;
  using std::numbers::sqrt2_v;
  if (op.choice("approximate", {"none", "tanh"}) == 0) {
    return each(op, x, [](float v) { return v / 2 * (1 + std::erf(v / sqrt2_v<float>)); });
  }
  return each(op, x, [](float v) {
    const float inner = sqrt2_v<float> * inv_sqrtpi_v<float> * (v + 0.044715F * v * v * v);
    return v / 2 * (1 + std::tanh(inner));
  });
}

LazyTensor hard_sigmoid(OperatorReader& op, const LazyTensor& x) {
  const auto alpha = op.attribute<float>("alpha", 0.2F);
  const auto beta = op.attribute<float>("beta", 0.5F);
  return each(op, x, [=](float v) { return ramp(v, alpha, beta); });
}

LazyTensor hard_swish(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return v * ramp(v, 1.0F / 6, 0.5F); });
}

LazyTensor leaky_relu(OperatorReader& op, const LazyTensor& x) {
  const auto alpha = op.attribute<float>("alpha", 0.01F);
  return each(op, x, [alpha](float v) { return v < 0 ? alpha * v : v; });
}

LazyTensor relu(OperatorReader& op) { return bounded(op, op.float_or_bytes(0), 0, infinity); }

LazyTensor sigmoid(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return 1 / (1 + std::exp(-v)); });
}

LazyTensor tanh(OperatorReader& op, const LazyTensor& x) {
  return each(op, x, [](float v) { return std::tanh(v); });
}

/// `operation`, which works along the last axis, along `axis`; or if `is_flat`, over all axes from
/// that one on.
LazyTensor by_rows(OperatorReader& op, const Operator& operation, const LazyTensor& x, int64_t axis,
                   bool is_flat) {
  Shape shape = x.shape;
  if (is_flat) {
    shape.resize(axis + 1);
    shape.back() = element_count({x.shape.begin() + axis, x.shape.end()});
  }
  const LazyTensor rows = reshaped(x, shape);
  Axes axes = stored_axes(rows);
  std::erase(axes, axis);
  axes.push_back(axis);
  GraphBuilder& builder = op.builder();
  const ValueId result = builder.add(operation, {value_of(builder, rows, axes)}, op.label());
  return reshaped(lazy_tensor(x.type, permuted(shape, axes), axes, result, op.label()), x.shape);
}

template <class Kind>
LazyTensor softmax(OperatorReader& op, const LazyTensor& x) {
  // Before opset 13 it is over all axes from the given one on. QLinearSoftmax names its opset.
  const bool is_flat = op.attribute<int64_t>("opset", op.opset()) < 13;
  const int64_t axis = absolute_axis(op.attribute<int64_t>("axis", is_flat ? 1 : -1), x.rank());
  return by_rows(op, Kind{}, x, axis, is_flat);
}

LazyTensor layer_normalization(OperatorReader& op, const LazyTensor& x) {
  op.one_of("stash_type", {1});
  const int64_t axis = absolute_axis(op.attribute<int64_t>("axis", -1), x.rank());
  const Standardize standardize{op.attribute<float>("epsilon", 1e-5F)};
  const LazyTensor standard = by_rows(op, standardize, x, axis, /*is_flat=*/true);
  const LazyTensor scaled = calculate(op, Arithmetic::multiply, standard, op.input(1));
  return op.has(2) ? calculate(op, Arithmetic::add, scaled, op.input(2)) : scaled;
}

}  // namespace

std::vector<Row> activation_rows() {
  using enum AxisUse;
  return {
      {"Clip", clip, kept, becomes<Clip, Lookup>(), "constant bounds"},
      {"Relu", relu, kept, becomes<Clip, Lookup>(), ""},
      {"Elu", of_float<elu>, kept, becomes<Map>(), ""},
      {"Erf", of_float<erf>, kept, becomes<Map>(), ""},
      {"Exp", of_float<exponential>, kept, becomes<Map>(), ""},
      {"Pow", of_float<power>, kept, becomes<Map>(), "one constant exponent, or base"},
      {"Log", of_float<logarithm>, kept, becomes<Map>(), ""},
      {"Abs", of_float<magnitude>, kept, becomes<Map>(), ""},
      {"Reciprocal", of_float<reciprocal>, kept, becomes<Map>(), ""},
      {"Sqrt", of_float<root>, kept, becomes<Map>(), ""},
      {"Floor", of_float<floor>, kept, becomes<Map>(), ""},
      {"Gelu", of_float<gelu>, kept, becomes<Map>(), ""},
      {"HardSigmoid", of_float<hard_sigmoid>, kept, becomes<Map>(), ""},
      {"HardSwish", of_float<hard_swish>, kept, becomes<Map>(), ""},
      {"LeakyRelu", of_float<leaky_relu>, kept, becomes<Map>(), ""},
      {"Sigmoid", of_float<sigmoid>, kept, becomes<Map>(), ""},
      {"Tanh", of_float<tanh>, kept, becomes<Map>(), ""},
      {"com.microsoft.Gelu", of_float<gelu>, kept, becomes<Map>(), ""},
      {"Softmax", of_float<softmax<Softmax>>, kept, becomes<Softmax>(), ""},
      {"LogSoftmax", of_float<softmax<LogSoftmax>>, kept, becomes<LogSoftmax>(), ""},
      {"LayerNormalization", of_float<layer_normalization>, kept,
       becomes<Standardize, Arithmetic>(), "one output"},
      {"com.microsoft.QLinearLeakyRelu", qlinear<leaky_relu>, kept, becomes<Map>(), ""},
      {"com.microsoft.QLinearSigmoid", qlinear<sigmoid>, kept, becomes<Map>(), ""},
      {"com.microsoft.QLinearSoftmax", qlinear<softmax<Softmax>>, kept, becomes<Softmax>(), ""},
  };
}

}  // namespace vtakit::importer::onnx
