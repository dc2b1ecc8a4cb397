// Matrix products with constant weights, as 1x1 convolutions.

#include <fmt/format.h>

#include "onnx/layer.hpp"
#include "onnx/translations.hpp"

namespace vtakit::onnx {
namespace {

/// The order within each row of `x`, if its rows are stored whole and one after another.
std::optional<Order> order_within_rows(const Flow& x) {
  const int64_t depth = x.shape.back();
  const int64_t rows = element_count(x.shape) / depth;
  const auto digits = x.order.by_axis({rows, depth});
  if (!digits || (rows > 1 && digits->front() != Order::Digits{{rows, depth}})) return std::nullopt;
  return Order(digits->back());
}

/// Moves each weight to the place that its input has in a row.
template <class T>
void reorder(Tensor<T>& weights, const Order& order) {
  if (order.is_plain()) return;
  const Indexing to = order.indexing();
  const Indexing from = Indexing::dense(to.shape);
  const std::vector<T> before = weights.values;
  for (std::size_t first = 0; first < before.size(); first += weights.shape.back()) {
    copy_elements(&before[first], from, &weights.values[first], to, sizeof(T));
  }
}

/// `weights` is inputs x outputs, or a vector.
Layer dense_layer(Call& call, const Flow& x, const Flow& weights) {
  Draft& draft = call.draft();
  if (!weights.is_constant) throw InputError("its second input, the weights, must be constant");
  if (x.rank() == 0 || weights.rank() == 0 || weights.rank() > 2 ||
      x.shape.back() != weights.shape.front()) {
    throw InputError(fmt::format("the product of {} and {} is not supported", to_string(x.shape),
                                 to_string(weights.shape)));
  }
  const int64_t depth = x.shape.back();
  const int64_t outputs = element_count(weights.shape) / depth;
  const Flow by_output = transposed(draft, reshaped(weights, {depth, outputs}), {1, 0});
  Layer layer = layer_with(call, x, reshaped(by_output, {outputs, 1, 1, depth}));
  layer.axes = same_axes(x.rank());
  // A flattened image need not be transposed, if the weights are.
  const std::optional<Order> order = order_within_rows(x);
  const auto complete = [&](auto& convolution) {
    convolution.input = as_image(x.shape);
    if (order) reorder(convolution.weights, *order);
  };
  std::visit(complete, layer.convolution);
  layer.input = order ? draft.arrange(value_of(draft, *layer.source.source), {}, x.shape)
                      : value_of(draft, layer.source, layer.axes);
  layer.stored = x.shape;
  layer.stored.back() = outputs;
  layer.shape = layer.stored;
  if (weights.rank() == 1) layer.shape.pop_back();
  return layer;
}

Layer gemm_layer(Call& call, Flow a, Flow b) {
  if (a.rank() != 2 || b.rank() != 2) {
    throw InputError(fmt::format("its inputs are {} and {}, but must be matrices",
                                 to_string(a.shape), to_string(b.shape)));
  }
  if (call.flag("transA")) a = transposed(call.draft(), a, {1, 0});
  if (call.flag("transB")) b = transposed(call.draft(), b, {1, 0});
  Layer layer = dense_layer(call, a, b);
  const auto alpha = call.attribute<float>("alpha", 1);
  for (float& unit : layer.units) unit *= alpha;
  return layer;
}

Flow plus_matrix(Call& call, const Flow& product, const Flow& c) {
  if (broadcast_shape(product.shape, c.shape) != product.shape) {
    throw InputError(fmt::format("its bias is {}, but its result is {}", to_string(c.shape),
                                 to_string(product.shape)));
  }
  return calculate(call, Arithmetic::add, product, c);
}

}  // namespace

Flow gemm(Call& call) {
  const Flow& a = call.input(0, {DataType::float32});
  Flow y = real_result(call, gemm_layer(call, a, call.input(1, {DataType::float32})));
  const auto beta = call.attribute<float>("beta", 1);
  if (!call.has(2)) return y;
  Flow c = call.input(2, {DataType::float32});
  if (beta != 1) c = curved(call.draft(), c, {[beta](float v) { return beta * v; }}, call.label());
  return plus_matrix(call, y, c);
}

Flow qgemm(Call& call) {
  const Flow a = dequantize(call, 0, 1);
  const Flow b = dequantize(call, 3, 4, call.flag("transB") ? 0 : 1);
  Layer layer = gemm_layer(call, a, b);
  Flow y;
  if (call.has(6) && call.input(6).rank() == 2 && call.input(6).shape[0] > 1) {
    // The device has one bias for all rows.
    const Flow units = constant_flow(call.draft(), DataType::float32,
                                     Tensor<float>{{std::ssize(layer.units)}, layer.units});
    const Flow c = calculate(call, Arithmetic::multiply, subtract_zero_point(call, 6, {}), units);
    y = plus_matrix(call, real_result(call, std::move(layer)), c);
  } else {
    y = real_result(call, std::move(layer), 6);
  }
  return call.has(7) ? quantize(call, y, 7, call.input(0).type) : y;
}

Flow mat_mul(Call& call) {
  const Flow& a = call.input(0, {DataType::float32});
  return real_result(call, dense_layer(call, a, call.input(1, {DataType::float32})));
}

Flow mat_mul_integer(Call& call) { return integer_layer(call, dense_layer, -1); }
Flow qlinear_mat_mul(Call& call) { return qlinear_layer(call, dense_layer, -1, std::nullopt); }

}  // namespace vtakit::onnx
