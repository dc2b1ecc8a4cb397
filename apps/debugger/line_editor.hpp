#pragma once

#include <memory>
#include <optional>
#include <string>

#include <histedit.h>

namespace vtakit::apps::debugger {

/// Reads lines from the terminal, with libedit's editing and a history of this session.
class LineEditor {
 public:
  /// Standard input and output must both be terminals.
  explicit LineEditor(std::string prompt);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  /// Without its line break; none at the end of the input.
  std::optional<std::string> read();

 private:
  static char* prompt_of(EditLine* editor);

  std::string prompt_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
};

}  // namespace vtakit::apps::debugger
