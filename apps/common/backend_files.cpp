#include "common/backend_files.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include <link.h>

#include "common/dump.hpp"

namespace vtakit::apps {
namespace {

std::vector<std::filesystem::path> loaded_code() {
  std::vector<std::filesystem::path> files{"/proc/self/exe"};
  const auto note = [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
    const std::filesystem::path file = object->dlpi_name;
    if (file.has_parent_path()) static_cast<decltype(files)*>(list)->push_back(file);
    return 0;
  };
  dl_iterate_phdr(note, &files);
  return files;
}

void claim_driver_variables(OutputFiles& files) {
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

}  // namespace

void claim_backend_files(std::string_view name, OutputFiles& files) {
  const std::vector<std::filesystem::path> code = loaded_code();
  for (const auto& file : code) files.protect(file);
  const auto is_own_driver = [](const std::filesystem::path& file) {
    return file.filename().string().starts_with("libvtakit_driver.so");
  };
  if (name.starts_with("driver:") && std::ranges::any_of(code, is_own_driver)) {
    claim_driver_variables(files);
  }
}

}  // namespace vtakit::apps
