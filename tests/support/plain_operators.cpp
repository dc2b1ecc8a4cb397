#include "support/plain_operators.hpp"

#include <algorithm>
#include <cmath>

#include "host_operators.hpp"
#include "tensors/gather.hpp"
#include "vtakit/runtime/reference.hpp"

namespace vtakit::test {
namespace {

/// mantissa * 2^(exponent - 31). A long double holds a 63-bit product exactly.
struct Split {
  explicit Split(double scale)
      : mantissa(std::round(std::ldexp(std::frexp(scale, &exponent), 31))) {
    if (mantissa == 0x1p31L) {
      mantissa = 0x1p30L;
      ++exponent;
    }
    if (exponent < -31) mantissa = exponent = 0;
  }

  int64_t times(int64_t value, Rounding rounding) const {
    const int late_bits = rounding == Rounding::tflite ? std::min(exponent, 0) : 0;
    const long double product =
        std::ldexp(static_cast<long double>(value) * mantissa, exponent - late_bits - 31);
    const long double whole = std::floor(product);
    const long double rounded = whole + (product - whole >= 0.5L ? 1 : 0);
    return std::llround(std::clamp(std::ldexp(rounded, late_bits), -1e12L, 1e12L));
  }

  int exponent = 0;
  long double mantissa;
};

int64_t pool_values(const Pool& pool, const std::vector<int64_t>& values) {
  int64_t sum = 0;
  int64_t largest = -128;
  for (const int64_t value : values) {
    sum += value;
    largest = std::max(largest, value);
  }
  if (pool.kind == Pool::Kind::max) return largest;
  if (values.empty()) {
    return pool.kind == Pool::Kind::average ? pool.from.zero_point : pool.to.zero_point;
  }
  const int64_t count = std::ssize(values);
  if (pool.kind == Pool::Kind::average) return (sum + (sum < 0 ? -count : count) / 2) / count;

  sum -= count * pool.from.zero_point;
  const double ratio = double{pool.from.scale} / pool.to.scale;
  if (pool.to.rounding == Rounding::onnx) {
    if (ratio == 1) {
      return pool.to.zero_point +
             std::llrint(static_cast<double>(sum) / static_cast<double>(count));
    }
    return pool.to.zero_point +
           plain_scale(sum, ratio / static_cast<double>(count), Rounding::onnx);
  }
  Split split(ratio);
  const int bits = std::min(std::ilogb(count), 31 + split.exponent);
  split.mantissa = std::floor(std::ldexp(split.mantissa, bits) / count);
  split.exponent -= bits;
  return pool.to.zero_point + split.times(sum, Rounding::tflite);
}

std::vector<int64_t> under_window(const Pool& pool, const int8_t* channel, int64_t row,
                                  int64_t column) {
  const auto& [size, stride, dilation, padding] = pool.window;
  const auto [batch, height, width, channels] = pool.input;
  std::vector<int64_t> values;
  for (int64_t tap = 0; tap < size.area(); ++tap) {
    const int64_t y = row * stride.height + tap / size.width * dilation.height - padding.top;
    const int64_t x = column * stride.width + tap % size.width * dilation.width - padding.left;
    const auto is_within = [&](const Padding& margin) {
      return y >= -margin.top && y < pool.input.height + margin.bottom && x >= -margin.left &&
             x < pool.input.width + margin.right;
    };
    if (is_within(pool.zeros)) {
      values.push_back(is_within({}) ? channel[(y * width + x) * channels] : pool.from.zero_point);
    }
  }
  return values;
}

AnyTensor plain_node(const Node& node, const std::vector<const AnyTensor*>& inputs) {
  const auto bytes = [](const AnyTensor& tensor) { return std::get<Tensor<int8_t>>(tensor); };
  if (const auto* convolution = std::get_if<QuantizedConvolution>(&node.operation)) {
    const Tensor<int8_t> image{convolution->layer.input.shape(), bytes(*inputs[0]).values};
    return std::visit(
        [&](const auto& stage) -> AnyTensor {
          return reference_convolution(convolution->layer, stage, image);
        },
        convolution->stage);
  }
  if (const auto* layer = std::get_if<FloatConvolution>(&node.operation)) {
    return reference_convolution(
        *layer, {layer->input.shape(), std::get<Tensor<float>>(*inputs[0]).values});
  }
  const auto* pool = std::get_if<Pool>(&node.operation);
  if (pool != nullptr && type_of(*inputs[0]) == ElementType::int8) {
    return plain_pool(*pool, bytes(*inputs[0]));
  }
  if (const auto* add = std::get_if<Add>(&node.operation)) {
    const Shape shape = broadcast_shape(shape_of(*inputs[0]), shape_of(*inputs[1]));
    return plain_add(*add, bytes(broadcast(*inputs[0], shape)),
                     bytes(broadcast(*inputs[1], shape)));
  }
  return host::evaluate(node.operation, inputs);
}

}  // namespace

int64_t plain_scale(int64_t value, double scale, Rounding rounding) {
  return Split(scale).times(value, rounding);
}

Tensor<int8_t> plain_pool(const Pool& pool, const Tensor<int8_t>& input) {
  const auto [batch, height, width, channels] = pool.window.output(pool.input);
  auto output = Tensor<int8_t>::zeros({batch, height, width, channels});
  for (int64_t index = 0; index < std::ssize(output.values); ++index) {
    const int64_t pixel = index / channels;
    const int8_t* channel =
        &input.values[pixel / (height * width) * (std::ssize(input.values) / batch) +
                      index % channels];
    const int64_t value =
        pool_values(pool, under_window(pool, channel, pixel / width % height, pixel % width));
    output.values[index] =
        static_cast<int8_t>(std::clamp<int64_t>(value, pool.clamp.min, pool.clamp.max));
  }
  return output;
}

Tensor<int8_t> plain_add(const Add& add, const Tensor<int8_t>& a, const Tensor<int8_t>& b) {
  const double common = 2.0 * std::max(add.a.scale, add.b.scale);
  const auto widened = [&](const Quantization& from) {
    std::array<int64_t, 256> table{};
    for (int value = -128; value < 128; ++value) {
      table[value + 128] = plain_scale(int64_t{value - from.zero_point} << 20, from.scale / common);
    }
    return table;
  };
  const std::array terms{widened(add.a), widened(add.b)};
  const Split to_output(common / (0x1p20 * add.sum.scale));
  Tensor<int8_t> sum = a;
  std::ranges::transform(a.values, b.values, sum.values.begin(), [&](int x, int y) {
    const int64_t value =
        add.sum.zero_point +
        to_output.times(terms[0][x + 128] + (add.subtracts ? -1 : 1) * terms[1][y + 128],
                        Rounding::tflite);
    return static_cast<int8_t>(std::clamp<int64_t>(value, add.clamp.min, add.clamp.max));
  });
  return sum;
}

Tensor<int8_t> plain_mat_mul(const MatMul& op, const Tensor<int8_t>& a, const Tensor<int8_t>& b) {
  const auto at = [](const Tensor<int8_t>& x, bool transposed, int64_t n, int64_t i, int64_t j) {
    if (transposed) std::swap(i, j);
    return x.values[(n % x.shape[0] * x.shape[1] + i) * x.shape[2] + j];
  };
  const int64_t rows = a.shape[op.transposes_a ? 2 : 1];
  const int64_t depth = a.shape[op.transposes_a ? 1 : 2];
  const int64_t columns = b.shape[op.transposes_b ? 1 : 2];
  const double scale = double{op.a.scale * op.b.scale} / op.product.scale;
  auto result = Tensor<int8_t>::zeros({std::max(a.shape[0], b.shape[0]), rows, columns});
  for (int64_t index = 0; index < std::ssize(result.values); ++index) {
    const int64_t n = index / (rows * columns);
    int64_t sum = 0;
    for (int64_t k = 0; k < depth; ++k) {
      sum += int64_t{at(a, op.transposes_a, n, index / columns % rows, k) - op.a.zero_point} *
             (at(b, op.transposes_b, n, k, index % columns) - op.b.zero_point);
    }
    result.values[index] = static_cast<int8_t>(std::clamp<int64_t>(
        op.product.zero_point + plain_scale(sum, scale), op.clamp.min, op.clamp.max));
  }
  return result;
}

std::vector<AnyTensor> plain_run(const Graph& graph, const std::vector<AnyTensor>& inputs) {
  std::vector<AnyTensor> values;
  for (const Value& value : graph.values()) values.push_back(value.constant.value_or(AnyTensor{}));
  for (std::size_t i = 0; i < inputs.size(); ++i) values[graph.inputs()[i]] = inputs[i];
  for (const Node& node : graph.nodes()) {
    std::vector<const AnyTensor*> operands;
    operands.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) operands.push_back(&values[input]);
    values[node.output] = plain_node(node, operands);
    shape_of(values[node.output]) = graph[node.output].shape;
  }
  std::vector<AnyTensor> outputs;
  for (const ValueId output : graph.outputs()) outputs.push_back(values[output]);
  return outputs;
}

}  // namespace vtakit::test
