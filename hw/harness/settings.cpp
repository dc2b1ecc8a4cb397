// Tells the scripts what a config means for the RTL: where the build folder keeps the library of
// vtakit's own core, and then a KEY=VALUE line for each VTA_ macro. It takes --config FILE and
// --set KEY=VALUE.

#include <optional>

#include <fmt/format.h>

#include "vtakit/hw/rtl_files.hpp"

int main(int argc, char** argv) try {
  std::optional<std::string> file;
  vtakit::Config::Settings settings;
  for (int i = 1; i < argc; i += 2) {
    const std::string option = argv[i];
    if (i + 1 == argc) throw vtakit::InputError(option + " needs a value");
    if (option == "--config") {
      file = argv[i + 1];
    } else {
      settings.emplace_back(argv[i + 1]);
    }
  }
  const auto config =
      file ? vtakit::Config::load(*file, settings) : vtakit::Config().with(settings);
  fmt::print("{}\n{}\n", vtakit::rtl::shipped_library(config).string(),
             fmt::join(vtakit::rtl::macros_of(config), "\n"));
} catch (const std::exception& error) {
  std::fprintf(stderr, "build-rtl: %s\n", error.what());
  return 2;
}
