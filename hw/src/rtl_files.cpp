#include "vtakit/hw/rtl_files.hpp"

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include <dlfcn.h>
#include <fmt/format.h>

#include "rtl_library.hpp"

namespace vtakit::rtl {
namespace {

/// That of this library, wherever it was built or installed.
std::filesystem::path own_folder() {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&own_folder), &self);
  return std::filesystem::weakly_canonical(self.dli_fname).parent_path();
}

std::optional<std::filesystem::path> cache_home() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", ""}, {"HOME", ".cache"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder == '/') return std::filesystem::path(folder) / below;
  }
  return std::nullopt;
}

/// Of all that goes into a library.
std::size_t hash_of_sources() {
  const std::filesystem::path folder = source_folder();
  std::set files{folder / "harness/harness.cpp", folder / "harness/rtl_abi.hpp",
                 folder / "harness/sign_extension.hpp"};
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "rtl", absent)) {
    const std::filesystem::path kind = entry.path().extension();
    if (kind == ".sv" || kind == ".svh" || kind == ".f") files.insert(entry.path());
  }
  std::ostringstream text;
  for (const std::filesystem::path& file : files) text << std::ifstream(file).rdbuf();
  return std::hash<std::string_view>()(text.view());
}

}  // namespace

std::filesystem::path source_folder() { return own_folder() / "vtakit-hw"; }

std::filesystem::path shipped_library(const Config& config) {
  return own_folder() / "vtakit-rtl" / library_name(config);
}

std::optional<std::filesystem::path> cached_library(const Config& config) {
  const auto home = cache_home();
  if (!home) return std::nullopt;
  return *home / "vtakit" / fmt::format("rtl-{:016x}", hash_of_sources()) / library_name(config);
}

std::filesystem::path own_library(const Config& config) {
  const auto cached = cached_library(config);
  std::error_code absent;
  return cached && std::filesystem::exists(*cached, absent) ? *cached : shipped_library(config);
}

}  // namespace vtakit::rtl
