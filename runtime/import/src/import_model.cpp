#include "import_model.hpp"

#include "input_sizes.hpp"

namespace vtakit::importer {

Graph import_model(std::span<const uint8_t> file, const ImportOptions& options,
                   Evaluator evaluate) {
  if (std::ssize(file) > max_model_bytes) {
    throw UnsupportedError("the model is over the limit of 2 GiB");
  }
  const auto read = is_tflite(file) ? read_tflite : read_onnx;
  Graph graph = sized_graph(read(file, options, evaluate), options);
  if (graph.inputs().empty() || graph.outputs().empty()) {
    throw UnsupportedError("the model needs an input and an output");
  }
  return graph;
}

}  // namespace vtakit::importer
