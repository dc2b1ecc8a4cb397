// Operators that give indices, or that follow them element by element.

#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

/// `operation` has the place of its axis among `axes`. Real values are in the order of the integers
/// that they stem from, so those will do.
LazyTensor indices_from(OperatorReader& op, const Operator& operation, const LazyTensor& x,
                        const Axes& axes) {
  GraphBuilder& builder = op.builder();
  const ValueId input = value_of(builder, integers_of(builder, x).value_or(x), axes);
  const ValueId result = builder.add(operation, {input}, op.label());
  return lazy_tensor(DataType::int64, builder[result].shape, axes, result, op.label());
}

LazyTensor elements_at(OperatorReader& op, const LazyTensor& x, const LazyTensor& indices,
                       int64_t axis) {
  const Axes axes = stored_axes(x);
  return selected(op, GatherElements{inverse(axes)[axis]}, {x}, axes,
                  value_of(op.builder(), indices, axes));
}

template <bool SeeksSmallest>
LazyTensor arg_extreme(OperatorReader& op) {
  const bool keeps_axis = op.one_of("keepdims", {1, 0}) == 1;
  const bool takes_last = op.flag("select_last_index");
  const LazyTensor& x = op.ordered(0);
  const int64_t axis = absolute_axis(op.attribute<int64_t>("axis", 0), x.rank());
  const Axes axes = stored_axes(x);
  const LazyTensor y = indices_from(
      op, ArgMax{inverse(axes)[axis], ElementType::int64, SeeksSmallest, takes_last}, x, axes);
  Shape shape = y.shape;
  if (!keeps_axis) shape.erase(shape.begin() + axis);
  return reshaped(y, shape);
}

LazyTensor top_k(OperatorReader& op) {
  op.allow("sorted");  // Without it, any order will do.
  const bool seeks_smallest = op.one_of("largest", {1, 0}) == 0;
  const LazyTensor& x = op.ordered(0);
  const int64_t axis = absolute_axis(op.attribute<int64_t>("axis", -1), x.rank());
  const Integers k = op.opset() < 10 ? Integers{op.attribute<int64_t>("k")} : op.integers(1);
  if (k.size() != 1) throw InputError("its k must be a single number");
  if (k.front() == 0) throw UnsupportedError("its k is 0, which leaves no elements");
  const Axes axes = stored_axes(x);
  const LazyTensor indices =
      indices_from(op, TopK{inverse(axes)[axis], k.front(), seeks_smallest}, x, axes);
  op.further_results() = {indices};
  return elements_at(op, x, indices, axis);
}

LazyTensor gather_elements(OperatorReader& op) {
  const LazyTensor& x = op.input(0);
  const LazyTensor& indices = op.input(1, {DataType::int64, DataType::int32});
  if (indices.rank() != x.rank()) throw InputError("its inputs differ in their number of axes");
  return elements_at(op, x, indices, absolute_axis(op.attribute<int64_t>("axis", 0), x.rank()));
}

/// A Gather from the leading axes, taken as one. A table for each of them turns its indices into
/// offsets along that one, and so checks them too.
LazyTensor gather_nd(OperatorReader& op) {
  op.one_of("batch_dims", {0});
  const LazyTensor& x = op.input(0);
  const LazyTensor& indices = op.input(1, {DataType::int64});
  const int64_t depth = as_image(indices.shape).channels;
  if (indices.rank() == 0 || depth > std::ssize(x.shape)) {
    throw InputError("its indices do not fit the axes of its input");
  }
  GraphBuilder& builder = op.builder();
  const int64_t count = element_count(indices.shape) / depth;
  const ValueId tuples = value_of(builder, reshaped(indices, {count, depth}), {0, 1});
  const Gather by_row{.counts_from_end = true};
  std::optional<ValueId> rows;
  int64_t stride = 1;
  for (int64_t axis = depth - 1; axis >= 0; stride *= x.shape[axis--]) {
    builder.charge(8 * x.shape[axis]);
    auto table = Tensor<int64_t>::zeros({x.shape[axis]});
    for (int64_t i = 0; int64_t& offset : table.values) offset = stride * i++;
    const ValueId column =
        builder.add(StridedSlice{{{0, count}, {axis, 1}}}, {tuples}, op.label(), Shape{count});
    const ValueId offsets =
        builder.add(by_row, {builder.add_constant(std::move(table)), column}, op.label());
    rows = rows ? builder.add(Arithmetic::add, {*rows, offsets}, op.label()) : offsets;
  }
  Shape shape(indices.shape.begin(), indices.shape.end() - 1);
  shape.insert(shape.end(), x.shape.begin() + depth, x.shape.end());
  const LazyTensor matrix = reshaped(x, {stride, element_count(x.shape) / stride});
  return reshaped(selected(op, by_row, {matrix}, {0, 1}, rows), shape);
}

}  // namespace

std::vector<Row> index_rows() {
  using enum AxisUse;
  return {
      {"ArgMax", arg_extreme<false>, other, becomes<ArgMax>(), ""},
      {"ArgMin", arg_extreme<true>, other, becomes<ArgMax>(), ""},
      {"GatherElements", gather_elements, other, becomes<GatherElements>(), ""},
      {"GatherND", gather_nd, other, becomes<Gather, StridedSlice, Arithmetic>(), "no batch_dims"},
      {"TopK", top_k, other, becomes<TopK, GatherElements>(), "a constant k; always sorted"},
  };
}

}  // namespace vtakit::importer::onnx
