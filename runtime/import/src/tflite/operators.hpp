#pragma once

#include "tflite/operator_reader.hpp"

namespace vtakit::importer::tflite {

/// An operator that is supported: its translation, and its row in the manual.
struct Row {
  BuiltinOperator code;
  OperatorReader::Translate translate;
  OperatorNames becomes;
  std::string_view limits;
  /// Then it is translated once for each.
  bool has_many_outputs = false;
};

/// Null for an operator that is not supported.
const Row* find_row(BuiltinOperator code);

// Each file of translations ends with its rows.
std::vector<Row> layer_rows();
std::vector<Row> elementwise_rows();
std::vector<Row> movement_rows();
std::vector<Row> resampling_rows();
std::vector<Row> shape_rows();
std::vector<Row> index_rows();
std::vector<Row> condition_rows();

}  // namespace vtakit::importer::tflite
