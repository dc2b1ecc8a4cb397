// Operators that give or take truth values.

#include <fmt/format.h>

#include "onnx/translations.hpp"

namespace vtakit::importer::onnx {
namespace {

void check_same_type(const LazyTensor& a, const LazyTensor& b) {
  if (a.type != b.type) {
    throw InputError(fmt::format("its inputs are {} and {}, but must have one type",
                                 name_of(a.type), name_of(b.type)));
  }
}

/// Input `First` stands on the left, so that a > b is b < a.
template <Relation Kind, std::size_t First = 0>
LazyTensor related(OperatorReader& op) {
  const LazyTensor& left = op.ordered(First);
  const LazyTensor& right = op.ordered(1 - First);
  check_same_type(left, right);
  return elementwise(op, Kind, {left, right}, DataType::boolean);
}

/// Of 0 and 1, the minimum is their And, and the maximum their Or.
template <Arithmetic Kind>
LazyTensor connected(OperatorReader& op) {
  const LazyTensor& a = op.input(0, {DataType::boolean});
  return elementwise(op, Kind, {a, op.input(1, {DataType::boolean})}, a.type);
}

LazyTensor negation(OperatorReader& op) { return is_zero(op, op.input(0, {DataType::boolean})); }

LazyTensor is_nan(OperatorReader& op, const LazyTensor& x) {
  return is_zero(op, elementwise(op, Relation::equal, {x, x}, DataType::boolean));
}

LazyTensor either(OperatorReader& op, const LazyTensor& if_true, const LazyTensor& if_false) {
  check_same_type(if_true, if_false);
  return elementwise(op, Where{}, {op.input(0, {DataType::boolean}), if_true, if_false},
                     if_true.type);
}

LazyTensor where(OperatorReader& op) {
  const LazyTensor& if_true = op.input(1);
  return either(op, if_true, op.input(2));
}

LazyTensor qlinear_where(OperatorReader& op) {
  const LazyTensor if_true = dequantize(op, 1, 2);
  const LazyTensor y = either(op, if_true, dequantize(op, 4, 5));
  return quantize(op, y, 7, op.input(1).type);
}

}  // namespace

LazyTensor is_zero(OperatorReader& op, const LazyTensor& x) {
  const LazyTensor zero = constant_from(op.builder(), x.type, {}, [](int64_t) { return 0; });
  return elementwise(op, Relation::equal, {x, zero}, DataType::boolean);
}

std::vector<Row> condition_rows() {
  using enum AxisUse;
  const OperatorNames compare = becomes<Relation>();
  constexpr std::string_view broadcasts = "the inputs broadcast";
  return {
      {"Equal", related<Relation::equal>, kept, compare, broadcasts},
      {"Less", related<Relation::less>, kept, compare, broadcasts},
      {"LessOrEqual", related<Relation::less_or_equal>, kept, compare, broadcasts},
      {"Greater", related<Relation::less, 1>, kept, compare, broadcasts},
      {"GreaterOrEqual", related<Relation::less_or_equal, 1>, kept, compare, broadcasts},
      {"IsNaN", of_float<is_nan>, kept, compare, ""},
      {"Not", negation, kept, compare, ""},
      {"And", connected<Arithmetic::minimum>, kept, becomes<Arithmetic>(), broadcasts},
      {"Or", connected<Arithmetic::maximum>, kept, becomes<Arithmetic>(), broadcasts},
      {"Where", where, kept, becomes<Where>(), broadcasts},
      {"com.microsoft.QLinearWhere", qlinear_where, kept, becomes<Where>(), ""},
  };
}

}  // namespace vtakit::importer::onnx
