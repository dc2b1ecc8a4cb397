// TFLite's operators that vtakit takes only on shapes, and works out at once.

#include "importer.hpp"
#include "tflite/operators.hpp"

namespace vtakit::importer::tflite {
namespace {

Translation known(const OperatorReader& op, const Shape& shape,
                  const std::vector<int64_t>& values) {
  if (op.result().type == ElementType::int64) {
    return {.constant = vtakit::Tensor<int64_t>{shape, values}};
  }
  vtakit::Tensor<int32_t> tensor{shape, {values.begin(), values.end()}};
  return {.constant = std::move(tensor)};
}

std::vector<int64_t> sizes_in(OperatorReader& op) {
  if (!is_index(op.type(0)) || op.shape(0).size() != 1) {
    throw UnsupportedError("it is supported only on a shape");
  }
  return op.integers(0);
}

Translation shape(OperatorReader& op) { return known(op, {std::ssize(op.shape(0))}, op.shape(0)); }

Translation reduce_prod(OperatorReader& op) {
  const int64_t product = element_count(sizes_in(op));
  for (const int64_t axis : op.integers(1)) absolute_axis(axis, 1);
  const auto* options = op.options<ReducerOptions>();
  return known(op, options != nullptr && options->keep_dims() ? Shape{1} : Shape{}, {product});
}

}  // namespace

std::vector<Row> shape_rows() {
  using enum BuiltinOperator;
  return {
      {SHAPE, shape, becomes<>(), "slices, sums and products of shapes become nothing too"},
      {REDUCE_PROD, reduce_prod, becomes<>(), "of a shape"},
  };
}

}  // namespace vtakit::importer::tflite
