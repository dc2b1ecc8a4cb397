#include "support/manual_rows.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include <gmock/gmock.h>

#include "host_operators.hpp"
#include "importer.hpp"
#include "vtakit/base/files.hpp"

namespace vtakit::test {
namespace {

/// For scripts/fuzz, so that whatever operator has a test has a seed too.
void keep_as_seed(const Bytes& file) {
  constexpr std::size_t max_seed_bytes = 32768;
  const char* folder = std::getenv("VTAKIT_TEST_SEEDS");
  if (folder == nullptr || file.size() > max_seed_bytes) return;
  const std::string_view text = as_text(file);
  const std::string name = "seed-" + std::to_string(std::hash<std::string_view>()(text));
  std::ofstream(std::filesystem::path(folder) / name, std::ios::binary) << text;
}

}  // namespace

Graph parse_as_the_manual_says(const Bytes& file, const ImportOptions& options) {
  keep_as_seed(file);
  const bool is_tflite = importer::is_tflite(file);
  std::map<std::string_view, importer::OperatorNames> allowed;
  for (auto& row : is_tflite ? importer::tflite_operators() : importer::onnx_operators()) {
    // A node does not know its domain.
    auto& names = allowed[row.name.substr(row.name.rfind('.') + 1)] = std::move(row.becomes);
    if (is_tflite) continue;
    std::ranges::copy(importer::becomes<Quantize, Dequantize, Lookup>(), std::back_inserter(names));
  }
  const Graph translated = importer::import_model(file, options, host::evaluate);
  for (const Node& node : translated.nodes()) {
    EXPECT_THAT(allowed[node.op], testing::Contains(traits_of(node.operation).name))
        << "in `becomes` of the row of " << node.op;
  }
  return parse_model(file, options);
}

}  // namespace vtakit::test
