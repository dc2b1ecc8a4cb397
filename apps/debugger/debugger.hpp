#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "debugger/arguments.hpp"
#include "vtakit/sim/debug/replay.hpp"

namespace vtakit::apps::debugger {

/// The commands of `vtakit debug`. They print to standard output.
class Debugger {
 public:
  explicit Debugger(const Program& program) : replay_(program) {}

  /// Throws InputError, and does nothing, for a line that it does not understand.
  void obey(std::string_view line);
  bool has_quit() const { return has_quit_; }

 private:
  struct Command {
    std::string_view name;
    std::string_view abbreviation;
    std::string_view arguments;
    std::string_view help;
    void (Debugger::*action)(Arguments&);
  };
  static std::span<const Command> commands();

  void step(Arguments& arguments);
  void back(Arguments& arguments);
  void uop(Arguments& arguments);
  void run(Arguments& arguments);
  void resume(Arguments& arguments);
  void reverse(Arguments& arguments);
  void go_to(Arguments& arguments);
  void add_breakpoint(Arguments& arguments);
  void add_watchpoint(Arguments& arguments);
  void remove(Arguments& arguments);
  void info(Arguments& arguments);
  void where(Arguments& arguments);
  void list(Arguments& arguments);
  void layers(Arguments& arguments);
  void regions(Arguments& arguments);
  void print(Arguments& arguments);
  void tokens(Arguments& arguments);
  void writer(Arguments& arguments);
  void why(Arguments& arguments);
  void help(Arguments& arguments);
  void quit(Arguments& arguments);

  /// These end early at a breakpoint or a watched write.
  void run_until_stopped(int64_t moves = max_instructions,
                         void (Replay::*move)() = &Replay::finish_instruction);
  void return_until_stopped(Replay::Position target);
  /// Announces each that applies.
  bool at_breakpoint(int64_t index) const;
  /// The numbers of those whose places an instruction writes.
  std::vector<int64_t> watchpoints_on(int64_t index, std::span<const Uop> uops) const;

  Replay replay_;
  /// By their numbers, which they share.
  std::map<int64_t, int64_t> breakpoints_;
  std::map<int64_t, Place> watchpoints_;
  int64_t last_number_ = 0;
  bool has_quit_ = false;
};

}  // namespace vtakit::apps::debugger
