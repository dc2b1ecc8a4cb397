// TFLite's operators that compare and choose.

#include "importer.hpp"
#include "tflite/operators.hpp"

namespace vtakit::importer::tflite {
namespace {

template <Relation relation, bool is_reversed = false>
Translation compare(OperatorReader& op) {
  if (size_of(op.type(0)) == 1) throw UnsupportedError("it must be of float32, int32 or int64");
  return is_reversed ? Translation{relation, {1, 0}} : Translation{relation, {0, 1}};
}

Translation not_equal(OperatorReader& op) {
  Translation unequal = compare<Relation::equal>(op);
  unequal.then.push_back({Lookup::of_stored([](int32_t truth) { return truth == 0 ? 1 : 0; })});
  return unequal;
}

Translation select_v2(OperatorReader& op) {
  for (const std::size_t position : {1, 2}) op.check_scale_is_kept(position);
  return {Where{}, {0, 1, 2}};
}

// Its condition may have only the first axis.
Translation select_rows(OperatorReader& op) {
  Shape condition = op.shape(0);
  condition.resize(op.shape(1).size(), 1);
  Translation chosen = select_v2(op);
  chosen.operands.front() = op.add(Reshape{condition}, {0});
  return chosen;
}

}  // namespace

std::vector<Row> condition_rows() {
  using enum BuiltinOperator;
  using enum Relation;
  constexpr std::string_view wide = "float32, int32 or int64";
  return {
      {EQUAL, compare<equal>, becomes<Relation>(), wide},
      {NOT_EQUAL, not_equal, becomes<Relation, Lookup>(), wide},
      {LESS, compare<less>, becomes<Relation>(), wide},
      {LESS_EQUAL, compare<less_or_equal>, becomes<Relation>(), wide},
      {GREATER, compare<less, /*is_reversed=*/true>, becomes<Relation>(), wide},
      {GREATER_EQUAL, compare<less_or_equal, /*is_reversed=*/true>, becomes<Relation>(), wide},
      {SELECT, select_rows, becomes<Reshape, Where>(), "one scale for all"},
      {SELECT_V2, select_v2, becomes<Where>(), "one scale for all"},
  };
}

}  // namespace vtakit::importer::tflite
