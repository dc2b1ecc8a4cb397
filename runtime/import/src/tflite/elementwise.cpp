// TFLite's operators that work element by element. Each activation becomes a table of what TFLite's
// own arithmetic gives for every byte.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "arithmetic/fixed_point.hpp"
#include "tflite/operators.hpp"

namespace vtakit::importer::tflite {
namespace {

/// A ratio of scales may overflow float32, and an activation's slope may be negative.
int64_t scale_by(double ratio, int64_t value) {
  if (!std::isfinite(ratio))
    throw UnsupportedError("the ratio of its scales is not a finite number");
  Multiplier multiplier = Multiplier::from(std::abs(ratio));
  if (ratio < 0) multiplier.mantissa = -multiplier.mantissa;
  return multiplier.apply(value);
}

/// `function` takes and gives stored values less their zero points.
Translation centred_table(OperatorReader& op, const std::function<int64_t(int64_t)>& function) {
  const int32_t from = op.quantization(0).zero_point;
  const int32_t to = op.result_quantization().zero_point;
  return {Lookup::of_stored([&](int32_t stored) { return to + function(stored - from); })};
}

/// Unlike QUANTIZE, the tables multiply by the scale's inverse. The converter leaves some of these
/// functions in float, between a DEQUANTIZE and a QUANTIZE.
Translation real_table(OperatorReader& op, float (*function)(float)) {
  if (op.is_float()) return {Map{function}};
  const float scale = op.quantization(0).scale;
  const float inverse = 1 / op.result_quantization().scale;
  return centred_table(op, [&](int64_t value) {
    const float steps = std::round(function(scale * static_cast<float>(value)) * inverse);
    return static_cast<int64_t>(std::fmin(std::fmax(steps, -512.0F), 512.0F));
  });
}

/// HARD_SWISH works in 16 bits.
struct ShortMultiplier {
  explicit ShortMultiplier(float scale) {
    if (!std::isfinite(scale))
      throw UnsupportedError("the ratio of its scales is not a finite number");
    const auto whole = Multiplier::from(scale);
    mantissa = std::min<int64_t>((whole.mantissa + (1 << 15)) >> 16, INT16_MAX);
    exponent = whole.exponent;
  }
  int64_t product(int64_t value) const { return (value * mantissa + (1 << 14)) >> 15; }

  int64_t mantissa;
  int exponent;
};

int64_t saturate16(int64_t value) { return std::clamp<int64_t>(value, INT16_MIN, INT16_MAX); }

/// If not, it is on float32, or on sizes or indices.
bool is_quantized(OperatorReader& op) { return size_of(op.type(0)) == 1; }

Translation arithmetic(Arithmetic kind, const Clip& clip) {
  return Translation{kind, {0, 1}}.clipped(clip);
}

Translation add(OperatorReader& op) {
  const Clip clip = op.fused_clip<AddOptions>();
  if (!is_quantized(op)) return arithmetic(Arithmetic::add, clip);
  return {Add{op.quantization(0), op.quantization(1), op.result_quantization(), op.clamp_of(clip)},
          {0, 1}};
}

Translation sub(OperatorReader& op) {
  const Clip clip = op.fused_clip<SubOptions>();
  if (!is_quantized(op)) return arithmetic(Arithmetic::subtract, clip);
  return {Add{op.quantization(0), op.quantization(1), op.result_quantization(), op.clamp_of(clip),
              /*subtracts=*/true},
          {0, 1}};
}

Translation divide(OperatorReader& op) {
  return arithmetic(Arithmetic::divide, op.fused_clip<DivOptions>());
}

Translation extreme(OperatorReader& op, Arithmetic kind) {
  for (const std::size_t position : {0, 1}) op.check_scale_is_kept(position);
  return {kind, {0, 1}};
}

Translation mul(OperatorReader& op) {
  const Clip clip = op.fused_clip<MulOptions>();
  if (!is_quantized(op)) return arithmetic(Arithmetic::multiply, clip);
  Multiply multiply{op.quantization(0), op.quantization(1), op.result_quantization(),
                    op.clamp_of(clip)};
  multiply.product.rounding = op.rounding();
  return {multiply, {0, 1}};
}

Translation softmax(OperatorReader& op) {
  const float beta = op.required<SoftmaxOptions>().beta();
  if (op.is_float()) return {Softmax{beta}};
  const vtakit::Quantization output = op.result_quantization();
  // The kernel for uint8 gives 256ths, whatever the file says of its output.
  if (!op.is_unsigned() &&
      (output.zero_point != -128 || std::abs(output.scale * 256 - 1) > 0.001F)) {
    throw UnsupportedError("its output must have the scale 1/256 and the zero point -128");
  }
  return {Softmax{double{beta} * op.quantization(0).scale}};
}

Translation log_softmax(OperatorReader& op) {
  if (op.is_float()) return {LogSoftmax{}};
  if (op.result_quantization() != vtakit::Quantization{1.0F / 16, 127}) {
    throw UnsupportedError("its output must have the scale 1/16, and the highest zero point");
  }
  return {LogSoftmax{op.quantization(0).scale}};
}

Translation l2_normalization(OperatorReader& op) {
  if (op.fused_clip<L2NormOptions>() != Clip{}) {
    throw UnsupportedError("a fused activation is not supported");
  }
  if (op.is_float()) return {L2Normalize{}};
  // Its kernel rounds otherwise.
  if (op.is_unsigned()) throw UnsupportedError("it is not supported for uint8");
  if (op.result_quantization() != vtakit::Quantization{1.0F / 128, 0}) {
    throw UnsupportedError("its output must have the scale 1/128 and the zero point 0");
  }
  return {L2Normalize{op.quantization(0)}};
}

Translation square(OperatorReader& /*op*/) { return {Arithmetic::multiply, {0, 0}}; }

Translation squared_difference(OperatorReader& op) {
  if (is_quantized(op)) {
    return {SquaredDifference{op.quantization(0), op.quantization(1), op.result_quantization()},
            {0, 1}};
  }
  Translation difference{Arithmetic::subtract, {0, 1}};
  difference.then.push_back({Map{[](float x) { return x * x; }}});
  return difference;
}

Translation prelu(OperatorReader& op) {
  if (op.is_float()) return {Prelu{}, {0, 1}};
  return {Prelu{op.quantization(0), op.quantization(1), op.result_quantization()}, {0, 1}};
}

Translation quantize(OperatorReader& op) {
  const vtakit::Quantization to = op.result_quantization();
  if (op.is_float()) return {Quantize{to}};
  const double ratio = double{op.quantization(0).scale} / to.scale;
  return centred_table(op, [&](int64_t value) { return scale_by(ratio, value); });
}

/// A constant is made dense, and float16 is widened, as it is read.
Translation as_read(OperatorReader& op) { return {.constant = op.constant(0)}; }

Translation dequantize(OperatorReader& op) {
  return op.is_float() ? as_read(op) : Translation{Dequantize{op.quantization(0)}};
}

Translation clip(OperatorReader& op, float least, float most) {
  if (op.is_float()) return {Clip{least, most}};
  const vtakit::Quantization output = op.result_quantization();
  const float ratio = op.quantization(0).scale / output.scale;
  return centred_table(op, [&](int64_t value) {
    return std::clamp<int64_t>(scale_by(ratio, value), output.quantize(least) - output.zero_point,
                               output.quantize(most) - output.zero_point);
  });
}

Translation relu(OperatorReader& op) { return clip(op, 0, std::numeric_limits<float>::infinity()); }

Translation leaky_relu(OperatorReader& op) {
  const float alpha = op.required<LeakyReluOptions>().alpha();
  if (op.is_float()) return {Map{[alpha](float x) { return x < 0 ? alpha * x : x; }}};
  const float from = op.quantization(0).scale;
  const float to = op.result_quantization().scale;
  return centred_table(op, [&](int64_t value) {
    return scale_by(value >= 0 ? from / to : from * alpha / to, value);
  });
}

// x * gate, where the gate rises from 0 at x = -3 to 1 at x = 3.
Translation hard_swish(OperatorReader& op) {
  if (op.is_float()) return {Map{[](float x) { return x * std::clamp(x + 3, 0.0F, 6.0F) / 6; }}};
  const float fine_scale = op.quantization(0).scale / 128;
  const ShortMultiplier to_output(fine_scale / op.result_quantization().scale);
  const ShortMultiplier to_gate(fine_scale / (3.0F / 32768));
  if (to_output.exponent > 0) {
    throw UnsupportedError("its input's scale is 128 times its output's, or more");
  }
  return centred_table(op, [&](int64_t value) {
    const int64_t fine = 128 * value;
    const int64_t gate =
        to_gate.exponent > 0
            ? saturate16(2 *
                         to_gate.product(saturate16(fine << std::min(to_gate.exponent - 1, 16))))
            : rounding_shift(to_gate.product(fine), -to_gate.exponent);
    return rounding_shift(((gate + 32768) >> 1) * to_output.product(fine) / 32768,
                          -to_output.exponent);
  });
}

Translation logistic(OperatorReader& op) {
  return real_table(op, [](float x) { return 1 / (1 + std::exp(-x)); });
}

Translation tanh(OperatorReader& op) {
  return real_table(op, [](float x) { return std::tanh(x); });
}

Translation exponential(OperatorReader& op) {
  return real_table(op, [](float x) { return std::exp(x); });
}

Translation logarithm(OperatorReader& op) {
  return real_table(op, [](float x) { return std::log(x); });
}

Translation absolute(OperatorReader& op) {
  if (op.is_float()) return {Map{[](float x) { return std::abs(x); }}};
  const float ratio = op.quantization(0).scale / op.result_quantization().scale;
  return centred_table(op, [&](int64_t value) { return scale_by(ratio, std::abs(value)); });
}

// For these two, TFLite stops with an error at a negative int8. A table cannot, and takes it as 0.

Translation root(OperatorReader& op) {
  if (op.is_float()) return {Map{[](float x) { return std::sqrt(x); }}};
  const float from = op.quantization(0).scale;
  const float to = op.result_quantization().scale;
  return centred_table(op, [&](int64_t value) {
    // The kernel truncates.
    const float steps = std::sqrt(from * static_cast<float>(std::max<int64_t>(value, 0))) / to;
    return static_cast<int64_t>(std::fmin(steps, 512.0F));
  });
}

Translation inverse_root(OperatorReader& op) {
  if (op.is_float()) return {Map{[](float x) { return 1 / std::sqrt(x); }}};
  constexpr int fraction_bits = 20;
  const double ratio = 1.0 / (std::sqrt(op.quantization(0).scale) * op.result_quantization().scale);
  return centred_table(op, [&](int64_t value) {
    if (value <= 0) return int32_max;
    const auto inverse = Multiplier::inverse_root(static_cast<int32_t>(value));
    return scale_by(std::ldexp(ratio, -fraction_bits), inverse.shifted(fraction_bits).apply(1));
  });
}

Translation neg(OperatorReader& /*op*/) { return {Map{std::negate()}}; }

Translation elu(OperatorReader& op) {
  return real_table(op, [](float x) { return x < 0 ? std::expm1(x) : x; });
}

Translation gelu(OperatorReader& op) {
  using std::numbers::inv_sqrtpi_v;
  using std::numbers::sqrt2_v;
  if (const auto* options = op.options<GeluOptions>();
      options == nullptr || !options->approximate()) {
    return real_table(op, [](float x) { return x / 2 * std::erfc(x * (-sqrt2_v<float> / 2)); });
  }
  return real_table(op, [](float x) {
    return x / 2 *
           (1 + std::tanh(sqrt2_v<float> * inv_sqrtpi_v<float> * (x + 0.044715F * x * x * x)));
  });
}

}  // namespace

std::vector<Row> elementwise_rows() {
  using enum BuiltinOperator;
  return {
      {ADD, add, becomes<Add, Arithmetic, Clip>(), "the inputs broadcast"},
      {SUB, sub, becomes<Add, Arithmetic, Clip>(), "the inputs broadcast"},
      {MUL, mul, becomes<Multiply, Arithmetic, Clip>(),
       "the inputs broadcast; rounds as `--arithmetic` says"},
      {DIV, divide, becomes<Arithmetic, Clip>(), "float32; the inputs broadcast"},
      {MINIMUM, [](OperatorReader& op) { return extreme(op, Arithmetic::lesser); },
       becomes<Arithmetic>(), "one scale for all"},
      {MAXIMUM, [](OperatorReader& op) { return extreme(op, Arithmetic::greater); },
       becomes<Arithmetic>(), "one scale for all"},
      {SOFTMAX, softmax, becomes<Softmax>(),
       "for int8, an output with the scale 1/256 and the zero point -128"},
      {QUANTIZE, quantize, becomes<Quantize, Lookup>(),
       "from float32, int8 or uint8, to int8 or uint8"},
      {DEQUANTIZE, dequantize, becomes<Dequantize>(), "from int8, uint8 or constant float16"},
      {DENSIFY, as_read, becomes<>(), "of a constant; not for quantised weights"},
      {RELU, relu, becomes<Lookup, Clip>(), ""},
      {RELU6, [](OperatorReader& op) { return clip(op, 0, 6); }, becomes<Lookup, Clip>(), ""},
      {RELU_N1_TO_1, [](OperatorReader& op) { return clip(op, -1, 1); }, becomes<Lookup, Clip>(),
       ""},
      {RELU_0_TO_1, [](OperatorReader& op) { return clip(op, 0, 1); }, becomes<Lookup, Clip>(), ""},
      {LEAKY_RELU, leaky_relu, becomes<Lookup, Map>(), ""},
      {HARD_SWISH, hard_swish, becomes<Lookup, Map>(), ""},
      {LOGISTIC, logistic, becomes<Lookup, Map>(), ""},
      {TANH, tanh, becomes<Lookup, Map>(), ""},
      {ELU, elu, becomes<Lookup, Map>(), ""},
      {GELU, gelu, becomes<Lookup, Map>(), ""},
      {NEG, neg, becomes<Map>(), "float32"},
      {ABS, absolute, becomes<Lookup, Map>(), ""},
      {EXP, exponential, becomes<Lookup, Map>(), ""},
      {LOG, logarithm, becomes<Lookup, Map>(), ""},
      {SQRT, root, becomes<Lookup, Map>(), "for int8, a negative input counts as 0"},
      {RSQRT, inverse_root, becomes<Lookup, Map>(), "for int8, a negative input counts as 0"},
      {SQUARE, square, becomes<Arithmetic>(), "float32"},
      {SQUARED_DIFFERENCE, squared_difference, becomes<SquaredDifference, Arithmetic, Map>(),
       "the inputs broadcast"},
      {PRELU, prelu, becomes<Prelu>(), "the inputs broadcast"},
      {LOG_SOFTMAX, log_softmax, becomes<LogSoftmax>(),
       "for bytes, an output with the scale 1/16 and the highest zero point"},
      {L2_NORMALIZATION, l2_normalization, becomes<L2Normalize>(),
       "no uint8; for int8, an output with the scale 1/128 and the zero point 0"},
  };
}

}  // namespace vtakit::importer::tflite
