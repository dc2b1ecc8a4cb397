#include "tflite/operators.hpp"

#include <algorithm>

namespace vtakit::importer {
namespace tflite {
namespace {

const std::vector<Row>& all_rows() {
  static const std::vector<Row> rows = [] {
    std::vector<Row> all;
    for (const auto family : {layer_rows, elementwise_rows, movement_rows, resampling_rows,
                              shape_rows, index_rows, condition_rows}) {
      std::ranges::move(family(), std::back_inserter(all));
    }
    return all;
  }();
  return rows;
}

}  // namespace

const Row* find_row(BuiltinOperator code) {
  const auto found = std::ranges::find(all_rows(), code, &Row::code);
  return found != all_rows().end() ? &*found : nullptr;
}

}  // namespace tflite

std::vector<OperatorSupport> tflite_operators() {
  std::vector<OperatorSupport> operators;
  for (const tflite::Row& row : tflite::all_rows()) {
    operators.push_back({EnumNameBuiltinOperator(row.code), row.becomes, row.limits});
  }
  return operators;
}

}  // namespace vtakit::importer
