#include "onnx/operators.hpp"

#include <map>

namespace vtakit::importer {
namespace onnx {
namespace {

const std::map<std::string_view, Row>& all_rows() {
  static const std::map<std::string_view, Row> rows = [] {
    std::map<std::string_view, Row> all;
    for (const auto family :
         {activation_rows, arithmetic_rows, condition_rows, convolution_rows, dense_rows,
          index_rows, movement_rows, pool_rows, quantization_rows, resize_rows, shape_rows}) {
      for (const Row& row : family()) all.emplace(row.name, row);
    }
    return all;
  }();
  return rows;
}

}  // namespace

const Row* find_row(std::string_view name) {
  const auto found = all_rows().find(name);
  return found != all_rows().end() ? &found->second : nullptr;
}

}  // namespace onnx

std::vector<OperatorSupport> onnx_operators() {
  std::vector<OperatorSupport> operators;
  for (const auto& [name, row] : onnx::all_rows()) {
    operators.push_back({name, row.becomes, row.limits});
  }
  return operators;
}

}  // namespace vtakit::importer
