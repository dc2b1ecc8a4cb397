// Any text is refused, or is a config that survives being written and read.

#include "vtakit/isa/config.hpp"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, std::size_t size) {
  using namespace vtakit;
  // What follows a NUL is a --set option.
  const std::string_view text = as_text({data, size});
  const std::size_t end = text.find('\0');
  Config::Settings settings;
  if (end != std::string_view::npos) settings.emplace_back(text.substr(end + 1));

  std::string written;
  try {
    written = Config::parse(text.substr(0, end), settings).to_json();
  } catch (const InputError&) {
    return 0;
  }
  if (Config::parse(written).to_json() != written) std::abort();
  return 0;
}
