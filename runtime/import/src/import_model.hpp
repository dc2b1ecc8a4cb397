#pragma once

// The way into the importers.

#include "evaluator.hpp"
#include "vtakit/runtime/graph.hpp"
#include "vtakit/runtime/import_options.hpp"

namespace vtakit::importer {

/// A TFLite or ONNX file, translated operator by operator. `evaluate` works out what depends on
/// constants alone.
Graph import_model(std::span<const uint8_t> file, const ImportOptions& options, Evaluator evaluate);

/// The names of some of the graph's operators.
using OperatorNames = std::vector<std::string_view>;

/// A row of the manual's table for one format.
struct OperatorSupport {
  std::string_view name;
  /// All that its translation may add to the graph. The tests hold it to that.
  OperatorNames becomes;
  std::string_view limits;
};

std::vector<OperatorSupport> tflite_operators();
std::vector<OperatorSupport> onnx_operators();

}  // namespace vtakit::importer
