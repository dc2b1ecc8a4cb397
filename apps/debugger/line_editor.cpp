#include "debugger/line_editor.hpp"

#include <clocale>
#include <cstdio>
#include <new>
#include <utility>

namespace vtakit::apps::debugger {
namespace {

constexpr int remembered_lines = 1000;

EditLine* open_terminal() {
  // In the C locale, libedit drops what is not ASCII, as a layer's name may be.
  std::setlocale(LC_CTYPE, "");
  return el_init("vtakit", stdin, stdout, stderr);
}

}  // namespace

LineEditor::LineEditor(std::string prompt)
    : prompt_(std::move(prompt)),
      history_(history_init(), history_end),
      editor_(open_terminal(), el_end) {
  if (!history_ || !editor_) throw std::bad_alloc();
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, remembered_lines);
  history(history_.get(), &event, H_SETUNIQUE, 1);

  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_PROMPT, &LineEditor::prompt_of);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_EDITOR, "emacs");
  // It gives the terminal its modes back before a signal stops or ends the program.
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

std::optional<std::string> LineEditor::read() {
  int length = 0;
  const char* text = el_gets(editor_.get(), &length);
  if (text == nullptr) return std::nullopt;
  std::string line = text;
  if (line.ends_with('\n')) line.pop_back();
  HistEvent event;
  if (!line.empty()) history(history_.get(), &event, H_ENTER, line.c_str());
  return line;
}

char* LineEditor::prompt_of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return static_cast<LineEditor*>(self)->prompt_.data();
}

}  // namespace vtakit::apps::debugger
