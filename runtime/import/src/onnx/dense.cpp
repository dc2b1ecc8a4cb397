// Matrix products. One with a constant matrix of weights is a 1x1 convolution.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "inference.hpp"
#include "onnx/layer.hpp"
#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

/// The layout within each row of `x`, if its rows are stored whole and one after another.
std::optional<Layout> layout_within_rows(const LazyTensor& x) {
  const int64_t depth = x.shape.back();
  const int64_t rows = element_count(x.shape) / depth;
  const auto digits = x.layout.by_axis({rows, depth});
  if (!digits || (rows > 1 && digits->front() != Layout::Digits{{rows, depth}}))
    return std::nullopt;
  return Layout(digits->back());
}

/// Moves each weight to the place that its input has in a row.
template <class T>
void reorder(Tensor<T>& weights, const Layout& layout) {
  if (layout.is_contiguous()) return;
  const Indexing to = layout.indexing();
  const Indexing from = Indexing::dense(to.shape);
  const std::vector<T> before = weights.values;
  for (std::size_t first = 0; first < before.size(); first += weights.shape.back()) {
    copy_elements(&before[first], from, &weights.values[first], to, sizeof(T));
  }
}

[[noreturn]] void refuse_product(const LazyTensor& a, const LazyTensor& b) {
  throw InputError(fmt::format("the product of {} and {} does not exist", to_string(a.shape),
                               to_string(b.shape)));
}

/// `weights` is inputs x outputs, or a vector.
Layer dense_layer(OperatorReader& op, const LazyTensor& x, const LazyTensor& weights) {
  GraphBuilder& builder = op.builder();
  if (!weights.is_constant)
    throw UnsupportedError("its second input, the weights, must be constant");
  if (weights.rank() > 2) throw UnsupportedError("its weights must be a single matrix");
  if (x.rank() == 0 || weights.rank() == 0 || x.shape.back() != weights.shape.front()) {
    refuse_product(x, weights);
  }
  const int64_t depth = x.shape.back();
  const int64_t outputs = element_count(weights.shape) / depth;
  const LazyTensor by_output = transposed(builder, reshaped(weights, {depth, outputs}), {1, 0});
  Layer layer = layer_with(op, x, reshaped(by_output, {outputs, 1, 1, depth}));
  layer.axes = same_axes(x.rank());
  // A flattened image need not be transposed, if the weights are.
  const std::optional<Layout> layout = layout_within_rows(x);
  const auto complete = [&](auto& convolution) {
    convolution.input = as_image(x.shape);
    if (layout) reorder(convolution.weights, *layout);
  };
  std::visit(complete, layer.convolution);
  layer.input = layout ? builder.arrange(value_of(builder, *layer.source.storage), {}, x.shape)
                       : value_of(builder, layer.source, layer.axes);
  layer.stored = x.shape;
  layer.stored.back() = outputs;
  layer.shape = layer.stored;
  if (weights.rank() == 1) layer.shape.pop_back();
  return layer;
}

Layer gemm_layer(OperatorReader& op, LazyTensor a, LazyTensor b) {
  if (a.rank() != 2 || b.rank() != 2) {
    throw InputError(fmt::format("its inputs are {} and {}, but must be matrices",
                                 to_string(a.shape), to_string(b.shape)));
  }
  if (op.flag("transA")) a = transposed(op.builder(), a, {1, 0});
  if (op.flag("transB")) b = transposed(op.builder(), b, {1, 0});
  Layer layer = dense_layer(op, a, b);
  const auto alpha = op.attribute<float>("alpha", 1);
  for (float& scale : layer.sum_scales) scale *= alpha;
  return layer;
}

LazyTensor plus_matrix(OperatorReader& op, Layer layer, const LazyTensor& c) {
  if (broadcast_shape(layer.shape, c.shape) != layer.shape) {
    throw InputError(fmt::format("its bias is {}, but its result is {}", to_string(c.shape),
                                 to_string(layer.shape)));
  }
  if (take_bias(op, layer, c)) return real_result(op, std::move(layer));
  return calculate(op, Arithmetic::add, real_result(op, std::move(layer)), c);
}

bool is_weight_matrix(const LazyTensor& b) { return b.is_constant && b.rank() <= 2; }

/// With the last two swapped if that is how `x` is stored, as attention's keys are. Then any
/// transpose, such as the one that parts the heads, moves whole rows.
Axes matrix_axes(const LazyTensor& x) {
  Axes axes = same_axes(x.rank());
  if (stored_axes(x).back() == axes.rbegin()[1]) std::swap(axes.rbegin()[0], axes.rbegin()[1]);
  return axes;
}

/// As numpy.matmul, of any two float tensors. It is of integers if both were dequantised, and its
/// result is quantised.
LazyTensor product_of_tensors(OperatorReader& op, const LazyTensor& a, const LazyTensor& b) {
  if (a.rank() == 0 || b.rank() == 0) refuse_product(a, b);
  const LazyTensor x = a.rank() == 1 ? reshaped(a, {1, a.shape[0]}) : a;
  const LazyTensor y = b.rank() == 1 ? reshaped(b, {b.shape[0], 1}) : b;
  const Axes x_axes = matrix_axes(x);
  const Axes y_axes = matrix_axes(y);
  const MatMul product{!std::ranges::is_sorted(x_axes), !std::ranges::is_sorted(y_axes)};
  const Shape stored = infer_shape(product, {permuted(x.shape, x_axes), permuted(y.shape, y_axes)},
                                   ElementType::float32);

  const Label label = op.label();
  const auto add_real = [=](GraphBuilder& builder) {
    return builder.add(product, {value_of(builder, x, x_axes), value_of(builder, y, y_axes)},
                       label);
  };
  const std::optional<LazyTensor> left = factor_integers_of(op.builder(), x);
  const std::optional<LazyTensor> right = factor_integers_of(op.builder(), y);
  const auto quantized_times = [=](float factor) -> Deferred::AddQuantized {
    return [=](GraphBuilder& builder, const Quantization& to) -> std::optional<ValueId> {
      MatMul of_integers{product.transposes_a, product.transposes_b, *left->quantization,
                         *right->quantization, to};
      of_integers.a.scale *= factor;
      if (!std::isnormal(of_integers.a.scale)) return std::nullopt;
      return builder.add(of_integers,
                         {value_of(builder, *left, x_axes), value_of(builder, *right, y_axes)},
                         label, {}, to);
    };
  };
  Storage::Form form;
  if (left && right) {
    form = Deferred{add_real, quantized_times(1), {}, 0, quantized_times};
  } else {
    form = add_real(op.builder());
  }

  Shape shape = stored;
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return reshaped(lazy_tensor(a.type, stored, same_axes(stored.size()), std::move(form), label),
                  shape);
}

LazyTensor gemm(OperatorReader& op) {
  const LazyTensor& a = op.input(0, {DataType::float32});
  Layer layer = gemm_layer(op, a, op.input(1, {DataType::float32}));
  const auto beta = op.attribute<float>("beta", 1);
  if (!op.has(2)) return real_result(op, std::move(layer));
  LazyTensor c = op.input(2, {DataType::float32});
  if (beta != 1) {
    const LazyTensor factor = constant_tensor(op.builder(), c.type, Tensor<float>{{}, {beta}});
    c = calculate(op, Arithmetic::multiply, c, factor);
  }
  return plus_matrix(op, std::move(layer), c);
}

LazyTensor qgemm(OperatorReader& op) {
  const LazyTensor a = dequantize(op, 0, 1);
  const LazyTensor b = dequantize(op, 3, 4, op.flag("transB") ? 0 : 1);
  Layer layer = gemm_layer(op, a, b);
  LazyTensor y;
  if (op.has(6) && op.input(6).rank() == 2 && op.input(6).shape[0] > 1) {
    // The device has one bias for all rows.
    const LazyTensor scales =
        constant_tensor(op.builder(), DataType::float32,
                        Tensor<float>{{std::ssize(layer.sum_scales)}, layer.sum_scales});
    const LazyTensor c =
        calculate(op, Arithmetic::multiply, subtract_zero_point(op, 6, {}), scales);
    y = plus_matrix(op, std::move(layer), c);
  } else {
    take_integer_bias(op, layer, 6);
    y = real_result(op, std::move(layer));
  }
  return op.has(7) ? quantize(op, y, 7, op.input(0).type) : y;
}

LazyTensor mat_mul(OperatorReader& op) {
  const LazyTensor& a = op.input(0, {DataType::float32});
  const LazyTensor& b = op.input(1, {DataType::float32});
  if (is_weight_matrix(b)) return real_result(op, dense_layer(op, a, b));
  return product_of_tensors(op, a, b);
}

LazyTensor mat_mul_integer(OperatorReader& op) { return integer_layer(op, dense_layer, -1); }

LazyTensor qlinear_mat_mul(OperatorReader& op) {
  if (is_weight_matrix(op.input(3))) return qlinear_layer(op, dense_layer, -1, std::nullopt);
  for (const std::size_t index : {0, 3}) op.input(index, {DataType::int8, DataType::uint8});
  const LazyTensor a = dequantize(op, 0, 1);
  const LazyTensor y = product_of_tensors(op, a, dequantize(op, 3, 4, -1));
  return quantize(op, y, 6, op.input(0).type);
}

}  // namespace

std::vector<Row> dense_rows() {
  using enum AxisUse;
  return {
      {"Gemm", gemm, other, becomes<QuantizedConvolution, FloatConvolution, Arithmetic>(),
       "constant weights as the second input, in float32 or in 8 bits with scales per tensor or "
       "per output"},
      {"MatMul", mat_mul, other, becomes<QuantizedConvolution, FloatConvolution, MatMul>(),
       "a convolution if the second input is one constant matrix, as for Gemm"},
      {"MatMulInteger", mat_mul_integer, other, becomes<QuantizedConvolution>(),
       "weights as for Gemm; the input's zero point is constant or from DynamicQuantizeLinear"},
      {"QLinearMatMul", qlinear_mat_mul, other, becomes<QuantizedConvolution, MatMul>(),
       "as MatMul"},
      {"com.microsoft.QGemm", qgemm, other, becomes<QuantizedConvolution, Arithmetic>(), "as Gemm"},
  };
}

}  // namespace vtakit::importer::onnx
