// Tells the scripts what a config means for the RTL: where vtakit looks for the library of its own
// core, and then a KEY=VALUE line for each VTA_ macro. It takes pairs of --config FILE or --set
// KEY=VALUE, which the calling script has checked.

#include <optional>

#include <fmt/format.h>

#include "rtl_library.hpp"

int main(int argc, char** argv) try {
  std::optional<std::string> file;
  vtakit::Config::Settings settings;
  for (int i = 1; i + 1 < argc; i += 2) {
    if (argv[i] == std::string_view("--config")) {
      file = argv[i + 1];
    } else {
      settings.emplace_back(argv[i + 1]);
    }
  }
  const auto config =
      file ? vtakit::Config::load(*file, settings) : vtakit::Config().with(settings);
  fmt::print("{}\n{}\n", vtakit::rtl::own_library(config).string(),
             fmt::join(vtakit::rtl::macros_of(config), "\n"));
} catch (const std::exception& error) {
  std::fprintf(stderr, "build-rtl: %s\n", error.what());
  return 2;
}
