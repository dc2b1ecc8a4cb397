#include "common/backend_files.hpp"

#include <cstdlib>
#include <vector>

#include <link.h>

#include "common/dump.hpp"

namespace vtakit::apps {

void claim_driver_variables(std::string_view backend, OutputFiles& files) {
  if (!backend.starts_with("driver:") || !backend.ends_with("libvtakit_driver.so")) return;
  const auto with = [](const char* variable, const auto& use) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != 0) use(value, variable);
  };
  const auto reserve = [&](const char* file, const char* role) { files.reserve(file, role); };
  with("VTAKIT_CONFIG", [&](const char* file, const char* /*role*/) { files.protect(file); });
  with("VTAKIT_STATS", reserve);
  with("VTAKIT_TRACE", reserve);
  with("VTAKIT_DUMP",
       [&](const char* folder, const char* role) { Dump::reserve(folder, files, role); });
}

void protect_loaded_code(OutputFiles& files) {
  std::vector<std::filesystem::path> code{"/proc/self/exe"};
  const auto note = [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
    const std::filesystem::path file = object->dlpi_name;
    if (file.has_parent_path()) static_cast<decltype(code)*>(list)->push_back(file);
    return 0;
  };
  dl_iterate_phdr(note, &code);
  for (const auto& file : code) files.protect(file);
}

}  // namespace vtakit::apps
