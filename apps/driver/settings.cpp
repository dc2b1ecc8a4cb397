#include "driver/settings.hpp"

#include <cstdlib>

#include "common/backend_choice.hpp"

namespace vtakit::apps::driver {
namespace {

/// A variable that is empty counts as not set.
void with_variable(const char* name, const std::function<void(const std::string&)>& use) {
  const char* value = std::getenv(name);
  if (value != nullptr && *value != 0) with_context(name, [&] { use(value); });
}

}  // namespace

DriverSettings DriverSettings::from_environment() {
  DriverSettings settings;
  with_variable("VTAKIT_CONFIG",
                [&](const std::string& file) { settings.config = Config::load(file); });
  with_variable("VTAKIT_BACKEND", [&](const std::string& name) {
    if (name != "model" && name != "fast" && !rtl_named(name)) {
      throw InputError("it is " + printable(name) +
                       ", but must be model, fast, rtl or rtl:LIBRARY");
    }
    settings.backend = name;
  });
  with_variable("VTAKIT_CHECK", [&](const std::string& value) {
    if (value != "0" && value != "1") {
      throw InputError("it is " + printable(value) + ", but must be 0 or 1");
    }
    settings.checks = value == "1";
  });
  // The program may change its folder later.
  const auto take_path = [](const char* name, std::optional<std::filesystem::path>& path) {
    with_variable(name, [&](const std::string& text) {
      std::error_code error;
      path = std::filesystem::absolute(text, error);
      if (error) throw InputError("cannot find " + printable(text) + ": " + error.message());
    });
  };
  take_path("VTAKIT_CONFIG", settings.config_file);
  take_path("VTAKIT_STATS", settings.statistics);
  take_path("VTAKIT_TRACE", settings.trace);
  take_path("VTAKIT_DUMP", settings.dump);
  return settings;
}

}  // namespace vtakit::apps::driver
