#include <fmt/format.h>

#include "input_sizes.hpp"
#include "vtakit/base/files.hpp"

namespace vtakit {

TfliteArithmetic parse_arithmetic(std::string_view name) {
  if (name == "micro") return TfliteArithmetic::micro;
  if (name == "litert") return TfliteArithmetic::litert;
  throw InputError(
      fmt::format("the arithmetic is \"{}\", but must be micro or litert", printable(name)));
}

Graph parse_model(std::span<const uint8_t> file, const ImportOptions& options) {
  if (std::ssize(file) > max_model_bytes) throw InputError("the model is over the limit of 2 GiB");
  Graph graph =
      sized_graph(is_tflite(file) ? read_tflite(file, options) : read_onnx(file, options), options);
  if (graph.inputs().empty() || graph.outputs().empty()) {
    throw InputError("the model needs an input and an output");
  }
  return graph;
}

Graph load_model(const std::filesystem::path& file, ImportOptions options) {
  if (!options.folder) options.folder = file.has_parent_path() ? file.parent_path() : ".";
  return parse_file(file, max_model_bytes,
                    [&](const Bytes& bytes) { return parse_model(bytes, options); });
}

}  // namespace vtakit
