#include <algorithm>
#include <cmath>
#include <numbers>

#include "importer.hpp"
#include "onnx/translations.hpp"

namespace vtakit::onnx {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

Flow each(Call& call, const Flow& x, std::function<float(float)> function) {
  return curved(call.draft(), x, {std::move(function)}, call.label());
}

/// As in ONNX, `most` prevails if the two cross.
Flow clamped(Call& call, const Flow& x, float least, float most) {
  Draft& draft = call.draft();
  const Curve clamp{[=](float real) { return std::min(std::max(real, least), most); }, true};
  if (!is_byte(x.type)) return curved(draft, x, clamp, call.label());
  // So PyTorch narrows the range of quantised values.
  const Quantization whole{1, stored_zero(x.type), Rounding::onnx};
  draft.spend(sizeof(Lookup::table));
  const ValueId result = draft.add(Lookup::of_real(clamp.function, whole, whole),
                                   {value_of(draft, *x.source)}, call.label(), {}, x.meaning);
  Flow y = x.with(x.type, result, call.label());
  y.meaning = x.meaning;
  return y;
}

float ramp(float real, float slope, float offset) {
  return std::clamp(slope * real + offset, 0.0F, 1.0F);
}

}  // namespace

Flow clip(Call& call) {
  const Flow& x = call.float_or_bytes(0);
  const auto bound = [&](std::string_view name, std::size_t index, float otherwise) {
    if (call.has(index)) return static_cast<float>(call.number(index, x.type));
    return call.attribute<float>(name, otherwise);
  };
  return clamped(call, x, bound("min", 1, -infinity), bound("max", 2, infinity));
}

Flow elu(Call& call, const Flow& x) {
  const auto alpha = call.attribute<float>("alpha", 1);
  return each(call, x, [alpha](float v) { return v < 0 ? alpha * std::expm1(v) : v; });
}

Flow erf(Call& call, const Flow& x) {
  return each(call, x, [](float v) { return std::erf(v); });
}

Flow floor(Call& call, const Flow& x) {
  return each(call, x, [](float v) { return std::floor(v); });
}

Flow gelu(Call& call, const Flow& x) {
  using std::numbers::inv_sqrtpi_v;
  using std::numbers::sqrt2_v;
  if (call.choice("approximate", {"none", "tanh"}) == 0) {
    return each(call, x, [](float v) { return v / 2 * (1 + std::erf(v / sqrt2_v<float>)); });
  }
  return each(call, x, [](float v) {
    const float inner = sqrt2_v<float> * inv_sqrtpi_v<float> * (v + 0.044715F * v * v * v);
    return v / 2 * (1 + std::tanh(inner));
  });
}

Flow hard_sigmoid(Call& call, const Flow& x) {
  const auto alpha = call.attribute<float>("alpha", 0.2F);
  const auto beta = call.attribute<float>("beta", 0.5F);
  return each(call, x, [=](float v) { return ramp(v, alpha, beta); });
}

Flow hard_swish(Call& call, const Flow& x) {
  return each(call, x, [](float v) { return v * ramp(v, 1.0F / 6, 0.5F); });
}

Flow leaky_relu(Call& call, const Flow& x) {
  const auto alpha = call.attribute<float>("alpha", 0.01F);
  return each(call, x, [alpha](float v) { return v < 0 ? alpha * v : v; });
}

Flow relu(Call& call) { return clamped(call, call.float_or_bytes(0), 0, infinity); }

Flow sigmoid(Call& call, const Flow& x) {
  return each(call, x, [](float v) { return 1 / (1 + std::exp(-v)); });
}

Flow tanh(Call& call, const Flow& x) {
  return each(call, x, [](float v) { return std::tanh(v); });
}

Flow softmax(Call& call, const Flow& x) {
  // Before opset 13 it is over all axes from the given one on. QLinearSoftmax names its opset.
  const bool is_flat = call.attribute<int64_t>("opset", call.opset()) < 13;
  const int64_t axis = absolute_axis(call.attribute<int64_t>("axis", is_flat ? 1 : -1), x.rank());
  Shape shape = x.shape;
  if (is_flat) {
    shape.resize(axis + 1);
    shape.back() = element_count({x.shape.begin() + axis, x.shape.end()});
  }
  const Flow rows = reshaped(x, shape);
  Axes axes = natural_axes(rows);
  std::erase(axes, axis);
  axes.push_back(axis);
  Draft& draft = call.draft();
  const ValueId result = draft.add(Softmax{}, {value_of(draft, rows, axes)}, call.label());
  return reshaped(flow_of(x.type, permuted(shape, axes), axes, result, call.label()), x.shape);
}

}  // namespace vtakit::onnx
