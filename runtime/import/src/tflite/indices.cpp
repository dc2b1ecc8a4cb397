// TFLite's operators that give indices, work on them or follow them.

#include <algorithm>
#include <cmath>

#include "check_limit.hpp"
#include "importer.hpp"
#include "tflite/operators.hpp"

namespace vtakit::importer::tflite {
namespace {

Translation index_of_extreme(OperatorReader& op, bool seeks_smallest) {
  Shape shape = op.shape(0);
  const int64_t axis = absolute_axis(op.integers(1, 1)[0], shape.size());
  shape.erase(shape.begin() + axis);
  return {.operation = ArgMax{axis, op.result().type, seeks_smallest}, .shape = shape};
}

Translation top_k(OperatorReader& op) {
  check_range("the number of outputs", op.outputs(), 2, 2);
  const int64_t axis = absolute_axis(-1, op.shape(0).size());
  const std::size_t indices = op.add(TopK{axis, op.integers(1, 1)[0]}, {0});
  if (op.output() == 0) return {GatherElements{axis}, {0, indices}};
  return {Cast{op.result().type}, {indices}};
}

// The indexed axes become one. Each coordinate's share of the index there is looked up in a table,
// so that one beyond its own axis is noticed.
Translation gather_nd(OperatorReader& op) {
  const Shape source = op.shape(0);
  Shape points = op.shape(1);
  const int64_t depth = points[absolute_axis(-1, points.size())];
  check_range("the number of coordinates", depth, 1, std::ssize(source));
  points.pop_back();
  const int64_t count = element_count(points);
  const std::size_t list = op.add(Reshape{{count, depth}}, {1});

  std::optional<std::size_t> index;
  int64_t stride = 1;
  for (int64_t axis = depth - 1; axis >= 0; stride *= source[axis--]) {
    check_limit("the length of an indexed axis", source[axis], 1, int64_t{1} << 20);
    auto table = vtakit::Tensor<int32_t>::zeros({source[axis]});
    for (int64_t i = 0; i < source[axis]; ++i) table.values[i] = static_cast<int32_t>(i * stride);
    const std::size_t coordinates = op.add(StridedSlice{{{0, count}, {axis, 1}}}, {list}, points);
    const std::size_t share = op.add(Gather{}, {op.add_constant(table), coordinates});
    index = index ? op.add(Arithmetic::add, {*index, share}) : share;
  }
  Shape flat(source.begin() + depth - 1, source.end());
  flat.front() = stride;
  return {Gather{}, {op.add(Reshape{flat}, {0}), *index}};
}

// The host divides only float32, which is exact below 2^24. So the first quotient of integers may
// be off, but it leaves a remainder that is small enough, and whose own quotient mends it.
Translation floor_div(OperatorReader& op) {
  const Map floor{[](float x) { return std::floor(x); }};
  if (op.is_float()) return {floor, {op.add(Arithmetic::divide, {0, 1})}};
  if (op.type(0) != ElementType::int32) throw UnsupportedError("it must be of float32 or int32");
  for (const int64_t divisor : op.integers(1)) check_limit("the divisor", divisor, 1, 1 << 22);
  const std::size_t divisor = op.add(Cast{ElementType::float32}, {1});
  const auto quotient_of = [&](std::size_t dividend) {
    const std::size_t real = op.add(Cast{ElementType::float32}, {dividend});
    const std::size_t whole = op.add(floor, {op.add(Arithmetic::divide, {real, divisor})});
    return op.add(Cast{ElementType::int32}, {whole});
  };
  const std::size_t rough = quotient_of(0);
  const std::size_t remainder =
      op.add(Arithmetic::subtract, {0, op.add(Arithmetic::multiply, {rough, 1})});
  return {Arithmetic::add, {rough, quotient_of(remainder)}};
}

Translation cast(OperatorReader& op) {
  if (op.result_type() == TensorType::BOOL || op.result_type() == TensorType::FLOAT16) {
    throw UnsupportedError("a cast to BOOL or FLOAT16 is not supported");
  }
  const std::size_t stored = op.is_unsigned(0) ? op.add(to_unsigned(), {0}) : 0;
  if (op.result_type() != TensorType::UINT8) return {Cast{op.result().type}, {stored}};
  return {to_signed(), {op.add(Cast{ElementType::uint8}, {stored})}};
}

}  // namespace

std::vector<Row> index_rows() {
  using enum BuiltinOperator;
  return {
      {ARG_MAX, [](OperatorReader& op) { return index_of_extreme(op, false); }, becomes<ArgMax>(),
       "a constant axis"},
      {ARG_MIN, [](OperatorReader& op) { return index_of_extreme(op, true); }, becomes<ArgMax>(),
       "a constant axis"},
      {TOPK_V2, top_k, becomes<TopK, GatherElements, Cast>(), "a constant k",
       /*has_many_outputs=*/true},
      {GATHER_ND, gather_nd, becomes<Reshape, StridedSlice, Gather, Arithmetic>(), ""},
      {FLOOR_DIV, floor_div, becomes<Arithmetic, Map, Cast>(),
       "float32, or int32 by constants from 1 to 2^22"},
      {CAST, cast, becomes<Cast, Lookup>(), "to int8, uint8, int32, int64 or float32"},
  };
}

}  // namespace vtakit::importer::tflite
