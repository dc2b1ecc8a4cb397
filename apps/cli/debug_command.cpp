#include <iostream>

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "debugger/debugger.hpp"
#include "debugger/line_editor.hpp"
#include "invocation.hpp"

namespace vtakit::apps {
namespace debugger {
namespace {

std::optional<std::string> read_plain_line() {
  std::string line;
  if (!std::getline(std::cin, line)) return std::nullopt;
  return line;
}

/// What a script does next would rest on a command that failed, so that ends it.
void run_script(Debugger& debugger) {
  for (int64_t number = 1; !debugger.has_quit(); ++number) {
    const std::optional<std::string> line = read_plain_line();
    if (!line) return;
    with_context(fmt::format("line {}", number), [&] { debugger.obey(*line); });
  }
}

void run_at_terminal(Debugger& debugger) {
  constexpr const char* prompt = "(vtakit) ";
  // An editor's drawing has no place in a pipe or a file.
  std::optional<LineEditor> editor;
  if (isatty(STDOUT_FILENO) != 0) editor.emplace(prompt);
  std::string command;
  while (!debugger.has_quit()) {
    if (!editor) fmt::print("{}", prompt);
    const std::optional<std::string> line = editor ? editor->read() : read_plain_line();
    if (!line) return;
    if (!line->empty()) command = *line;
    try {
      debugger.obey(command);
    } catch (const InputError& error) {
      spdlog::error("{}", error.what());
    }
  }
}

}  // namespace
}  // namespace debugger

ExitStatus debug_command(Invocation& invocation, const DebugOptions& options) {
  note_input("/dev/stdin");
  const Program program = invocation.read_program(options.program);
  for (const Finding& fault : check_any(program).faults) spdlog::warn("{}", fault.message);

  debugger::Debugger session(program);
  if (isatty(STDIN_FILENO) != 0) {
    fmt::print("{} instructions. Type help for the commands.\n", instruction_count(program));
    debugger::run_at_terminal(session);
  } else {
    debugger::run_script(session);
  }
  return success;
}

}  // namespace vtakit::apps
