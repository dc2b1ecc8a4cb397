#include "debugger/debugger.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "debugger/derivation_view.hpp"
#include "debugger/views.hpp"

namespace vtakit::apps::debugger {
namespace {

void say(const std::string& lines) { fmt::print("{}", lines); }

/// The last argument, which may be left out.
int64_t count(Arguments& arguments, int64_t usual = 1, int64_t least = 1) {
  const int64_t number = arguments.empty() ? usual : arguments.number("a count", least, max_steps);
  arguments.expect_end();
  return number;
}

Place only_place(Arguments& arguments) {
  const Place place = arguments.place();
  arguments.expect_end();
  return place;
}

}  // namespace

std::span<const Debugger::Command> Debugger::commands() {
  static constexpr std::array<Command, 21> all{{
      {"step", "s", "[N]", "run one instruction, or N", &Debugger::step},
      {"back", "bs", "[N]", "undo one instruction, or N", &Debugger::back},
      {"uop", "u", "[N]", "run one step of a GEMM, ALU or REDUCE, or N; a negative N goes back",
       &Debugger::uop},
      {"continue", "c", "", "run to a breakpoint, a watched write or the end", &Debugger::resume},
      {"reverse", "rc", "", "the same, backwards", &Debugger::reverse},
      {"run", "r", "", "continue from the start", &Debugger::run},
      {"goto", "g", "INDEX", "go to just before an instruction", &Debugger::go_to},
      {"break", "b", "INDEX | layer NAME", "stop before an instruction or a layer",
       &Debugger::add_breakpoint},
      {"watch", "w", "PLACE", "stop at each instruction that writes it", &Debugger::add_watchpoint},
      {"delete", "d", "[NUMBER]", "remove a breakpoint or a watchpoint, or all", &Debugger::remove},
      {"info", "i", "", "list those", &Debugger::info},
      {"where", "", "", "show what runs next", &Debugger::where},
      {"list", "l", "[INDEX]", "show the instructions around one", &Debugger::list},
      {"layers", "", "", "list the layers", &Debugger::layers},
      {"regions", "", "", "list the named parts of memory", &Debugger::regions},
      {"print", "p", "PLACE [N]", "show entries or bytes", &Debugger::print},
      {"tokens", "t", "", "show the token queues", &Debugger::tokens},
      {"writer", "", "PLACE", "name the instruction that last wrote it", &Debugger::writer},
      {"why", "", "ADDRESS", "follow a stored byte back to the loads", &Debugger::why},
      {"help", "h", "", "show this", &Debugger::help},
      {"quit", "q", "", "leave", &Debugger::quit},
  }};
  return all;
}

void Debugger::obey(std::string_view line) {
  Arguments arguments(line, replay_.program());
  if (arguments.empty()) return;
  const std::string word = arguments.keyword();
  const auto command = std::ranges::find_if(commands(), [&](const Command& each) {
    return each.name == word || each.abbreviation == word;
  });
  if (command == commands().end()) {
    throw InputError(fmt::format("unknown command \"{}\"; try help", printable(word)));
  }
  try {
    with_context(std::string(command->name), [&] {
      if (command->arguments.empty()) arguments.expect_end();
      (this->*command->action)(arguments);
    });
  } catch (const Fault& fault) {
    fmt::print("{}\n", fault.what());
  }
}

void Debugger::step(Arguments& arguments) {
  run_until_stopped(count(arguments), &Replay::finish_instruction);
  say(show_position(replay_));
}

void Debugger::back(Arguments& arguments) {
  const auto [done, step] = replay_.position();
  return_until_stopped({std::max<int64_t>(done + (step > 0) - count(arguments), 0)});
  say(show_position(replay_));
}

void Debugger::uop(Arguments& arguments) {
  const int64_t steps = count(arguments, 1, -max_steps);
  run_until_stopped(steps, &Replay::take_step);
  Replay::Position target = replay_.position();
  target.step += std::min<int64_t>(steps, 0);
  while (target.step < 0 && target.done > 0) {
    const Instruction& previous = replay_.stream()[replay_.schedule().order[--target.done]];
    target.step += std::max<int64_t>(steps_of(previous.operation), 1);
  }
  if (steps < 0) return_until_stopped(std::max(target, Replay::Position{}));
  say(show_position(replay_, true));
}

bool Debugger::at_breakpoint(int64_t index) const {
  bool any = false;
  for (const auto& [number, wanted] : breakpoints_) {
    if (wanted != index) continue;
    fmt::print("Breakpoint {}\n", number);
    any = true;
  }
  return any;
}

std::vector<int64_t> Debugger::watchpoints_on(int64_t index, std::span<const Uop> uops) const {
  std::vector<int64_t> numbers;
  for (const auto& [number, place] : watchpoints_) {
    if (writes_to(replay_.stream()[index].operation, replay_.program().config, uops, place.space,
                  place.number)) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

void Debugger::run_until_stopped(int64_t moves, void (Replay::*move)()) {
  std::map<int64_t, std::string> old_values;
  for (const auto& [number, place] : watchpoints_) old_values[number] = value_of(place, replay_);
  for (bool stop = false; !stop && replay_.next() && moves > 0; --moves) {
    const int64_t index = *replay_.next();
    (replay_.*move)();
    if (replay_.position().step > 0) continue;
    for (const int64_t number : watchpoints_on(index, replay_.buffers().uop)) {
      const Place& place = watchpoints_.at(number);
      fmt::print("Watchpoint {}: instruction {} wrote {}\n  old: {}\n  new: {}\n", number, index,
                 name_of(place, replay_), old_values[number], value_of(place, replay_));
      stop = true;
    }
    stop |= replay_.next() && at_breakpoint(*replay_.next());
  }
}

void Debugger::return_until_stopped(Replay::Position target) {
  replay_.look_back([&](const Replay::Past& past) {
    const Replay::Position before{past.place_in_schedule};
    if (before < target) return false;
    const std::vector<int64_t> watching = watchpoints_on(past.index, past.uops);
    for (const int64_t number : watching) {
      fmt::print("Watchpoint {}: instruction {} will write {}\n", number, past.index,
                 name_of(watchpoints_.at(number), replay_));
    }
    if (!at_breakpoint(past.index) && watching.empty()) return true;
    target = before;
    return false;
  });
  replay_.seek(target);
}

void Debugger::run(Arguments& /*arguments*/) {
  replay_.seek({});
  if (!replay_.next() || !at_breakpoint(*replay_.next())) run_until_stopped();
  say(show_position(replay_));
}

void Debugger::resume(Arguments& /*arguments*/) {
  run_until_stopped();
  say(show_position(replay_));
}

void Debugger::reverse(Arguments& /*arguments*/) {
  return_until_stopped({});
  say(show_position(replay_));
}

void Debugger::go_to(Arguments& arguments) {
  const int64_t index = arguments.instruction();
  arguments.expect_end();
  const std::vector<int64_t>& order = replay_.schedule().order;
  replay_.seek({std::ranges::find(order, index) - order.begin()});
  say(show_position(replay_));
}

void Debugger::add_breakpoint(Arguments& arguments) {
  const int64_t index =
      arguments.accept("layer") ? arguments.layer().begin : arguments.instruction();
  arguments.expect_end();
  breakpoints_[++last_number_] = index;
  fmt::print("Breakpoint {} at instruction {}\n", last_number_, index);
}

void Debugger::add_watchpoint(Arguments& arguments) {
  const Place place = only_place(arguments);
  watchpoints_[++last_number_] = place;
  fmt::print("Watchpoint {} on {}\n", last_number_, name_of(place, replay_));
}

void Debugger::remove(Arguments& arguments) {
  if (arguments.empty()) {
    breakpoints_.clear();
    return watchpoints_.clear();
  }
  const int64_t number = count(arguments);
  if (breakpoints_.erase(number) + watchpoints_.erase(number) == 0) {
    throw InputError(fmt::format("there is no breakpoint or watchpoint {}", number));
  }
}

void Debugger::info(Arguments& /*arguments*/) {
  if (breakpoints_.empty() && watchpoints_.empty()) say("No breakpoints or watchpoints.\n");
  for (const auto& [number, index] : breakpoints_) {
    fmt::print("Breakpoint {} at instruction {}\n", number, index);
  }
  for (const auto& [number, place] : watchpoints_) {
    fmt::print("Watchpoint {} on {}\n", number, name_of(place, replay_));
  }
}

void Debugger::where(Arguments& /*arguments*/) { say(show_position(replay_, true)); }

void Debugger::list(Arguments& arguments) {
  constexpr int64_t context = 5;
  const int64_t last = std::ssize(replay_.stream()) - 1;
  const int64_t middle =
      arguments.empty() ? replay_.next().value_or(last) : arguments.instruction();
  arguments.expect_end();
  for (int64_t index = std::max<int64_t>(middle - context, 0);
       index <= std::min(middle + context, last); ++index) {
    say(show_instruction(index, replay_));
  }
}

void Debugger::layers(Arguments& /*arguments*/) {
  if (replay_.program().layers.empty()) say("The program has no layers.\n");
  for (const Layer& layer : replay_.program().layers) {
    fmt::print("{} up to {}: \"{}\" {}\n", layer.begin, layer.end, printable(layer.name),
               printable(layer.op));
  }
}

void Debugger::regions(Arguments& /*arguments*/) {
  if (replay_.program().regions.empty()) say("The program has no regions.\n");
  for (const auto& [name, address, bytes, since] : replay_.program().regions) {
    fmt::print("{:#x} up to {:#x}: {}{}\n", address, address + bytes, printable(name),
               since > 0 ? fmt::format(", from instruction {} on", since) : "");
  }
}

void Debugger::print(Arguments& arguments) {
  const Place first = arguments.place();
  say(show_values(first, count(arguments), replay_));
}

void Debugger::tokens(Arguments& /*arguments*/) { say(show_tokens(replay_)); }

void Debugger::writer(Arguments& arguments) {
  say(show_last_write(only_place(arguments), replay_));
}

void Debugger::why(Arguments& arguments) {
  const Program& program = replay_.program();
  const auto [address, region] = arguments.byte();
  arguments.expect_end();
  // A region's name stands for its own value, not for those of others that had or get the address.
  const int64_t since = region != nullptr ? region->since : 0;
  const int64_t until = region != nullptr
                            ? taken_over_at(program, *region, address).value_or(max_instructions)
                            : max_instructions;
  const auto derive_own = [&, address = address](const Replay& replay) {
    auto derivation = derive(replay, address);
    const bool is_own = derivation && derivation->store >= since && derivation->store < until;
    return is_own ? std::move(derivation) : std::nullopt;
  };
  if (const auto derivation = derive_own(replay_)) {
    return say(show_derivation(*derivation, address, replay_));
  }

  Replay ahead(program);
  const std::vector<int64_t>& order = ahead.schedule().order;
  const auto stop = std::ranges::find(order, until);
  try {
    ahead.seek({stop - order.begin()});
  } catch (const Fault& fault) {
    fmt::print("{}\n", fault.what());
  }
  const bool is_reused = stop != order.end() && ahead.next() == *stop;
  const bool ends = is_reused || ahead.position().done == std::ssize(ahead.stream());
  if (const auto derivation = derive_own(ahead)) {
    const char* when = ends ? "When the program ends, " : "When the program gets stuck, ";
    return say((is_reused ? "Before its memory is reused, " : when) +
               show_derivation(*derivation, address, ahead));
  }
  fmt::print(
      "{} = {} from the start; no STORE writes it{}.\n", describe_address(program, address, since),
      static_cast<int8_t>(program.memory[address]), ends ? "" : " before the program gets stuck");
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is in the table.
void Debugger::help(Arguments& /*arguments*/) {
  for (const Command& command : commands()) {
    fmt::print("{:<2} {:<24} {}\n", command.abbreviation,
               fmt::format("{} {}", command.name, command.arguments), command.help);
  }
  say("A PLACE is a buffer and an entry, as in ACC 5, or an ADDRESS, as in 0x1f00 or result+16.\n");
}

void Debugger::quit(Arguments& /*arguments*/) { has_quit_ = true; }

}  // namespace vtakit::apps::debugger
