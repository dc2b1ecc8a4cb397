// Any text is refused with a message, or makes a program whose listing gives that program again.

#include <cstdlib>
#include <sstream>

#include "vtakit/isa/assembly.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace vtakit;
  const AssemblyOptions options{
      .load_values =
          [](const std::string& name) { return std::vector<int64_t>(name.begin(), name.end()); },
      .memory_limit = 1 << 16};
  Program program;
  try {
    program = assemble(as_text({data, size}), options);
  } catch (const InputError&) {
    return 0;
  }
  std::ostringstream listing;
  write_listing(program, listing);
  const Program again = assemble(listing.str(), options);
  if (again.instructions != program.instructions || again.memory != program.memory ||
      again.layers != program.layers || again.regions != program.regions ||
      again.buffers != program.buffers || again.tokens != program.tokens) {
    std::abort();
  }
  return 0;
}
