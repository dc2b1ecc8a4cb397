#include "vtakit/runtime/model_file.hpp"

#include "host_operators.hpp"
#include "import_model.hpp"
#include "passes/passes.hpp"
#include "vtakit/base/files.hpp"

namespace vtakit {

Graph parse_model(std::span<const uint8_t> file, const ImportOptions& options) {
  return simplify(importer::import_model(file, options, host::evaluate), host::evaluate);
}

Graph load_model(const std::filesystem::path& file, ImportOptions options) {
  if (!options.folder) options.folder = file.has_parent_path() ? file.parent_path() : ".";
  return parse_file(file, max_model_bytes,
                    [&](const Bytes& bytes) { return parse_model(bytes, options); });
}

}  // namespace vtakit
