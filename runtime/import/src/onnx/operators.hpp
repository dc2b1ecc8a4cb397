#pragma once

#include "importer.hpp"
#include "onnx/operator_reader.hpp"

namespace vtakit::importer::onnx {

/// What an operator makes of the axes of its inputs.
enum class AxisUse : uint8_t {
  /// Its first input is NCHW, and the device wants NHWC.
  image,
  /// Its result has the same axes, and it works in any order of them.
  kept,
  other,
};

/// An operator that is supported: its translation, and its row in the manual.
struct Row {
  /// With the domain in front, if that is not ONNX's own.
  std::string_view name;
  LazyTensor (*translate)(OperatorReader&);
  AxisUse axes;
  /// Apart from the conversions that any input may need.
  OperatorNames becomes;
  std::string_view limits;
};

/// Null for an operator that is not supported.
const Row* find_row(std::string_view name);

// Each file of translations ends with its rows.
std::vector<Row> activation_rows();
std::vector<Row> arithmetic_rows();
std::vector<Row> condition_rows();
std::vector<Row> convolution_rows();
std::vector<Row> dense_rows();
std::vector<Row> index_rows();
std::vector<Row> movement_rows();
std::vector<Row> pool_rows();
std::vector<Row> quantization_rows();
std::vector<Row> resize_rows();
std::vector<Row> shape_rows();

}  // namespace vtakit::importer::onnx
