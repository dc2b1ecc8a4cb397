#include <iostream>

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "debugger/debugger.hpp"
#include "invocation.hpp"

namespace vtakit::apps {

ExitStatus debug_command(Invocation& invocation, const DebugOptions& options) {
  note_input("/dev/stdin");
  const Program program = invocation.read_program(options.program);
  for (const Finding& fault : check_any(program).faults) spdlog::warn("{}", fault.message);

  const bool interactive = isatty(STDIN_FILENO) != 0;
  if (interactive) {
    fmt::print("{} instructions. Type help for the commands.\n", program.instructions.size());
  }
  Debugger debugger(program);
  std::string previous;
  for (int64_t number = 1; !debugger.has_quit(); ++number) {
    if (interactive) fmt::print("(vtakit) ");
    std::string line;
    if (!std::getline(std::cin, line)) break;
    if (interactive) line = previous = line.empty() ? previous : line;
    try {
      debugger.obey(line);
    } catch (const InputError& error) {
      // What a script does next would rest on the command that failed.
      if (!interactive) throw InputError(fmt::format("line {}: {}", number, error.what()));
      spdlog::error("{}", error.what());
    }
  }
  return success;
}

}  // namespace vtakit::apps
