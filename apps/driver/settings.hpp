#pragma once

#include <filesystem>
#include <optional>

#include "vtakit/isa/config.hpp"

namespace vtakit::apps::driver {

struct DriverSettings {
  /// Throws InputError, which names the variable.
  static DriverSettings from_environment();

  Config config;
  std::optional<std::filesystem::path> config_file;
  std::string backend = "model";
  bool checks = true;
  std::optional<std::filesystem::path> statistics;
  std::optional<std::filesystem::path> trace;
  std::optional<std::filesystem::path> dump;
};

}  // namespace vtakit::apps::driver
