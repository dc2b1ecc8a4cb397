#pragma once

// The debugger's text. Each function but the first two returns whole lines.

#include <string>

#include "debugger/arguments.hpp"
#include "vtakit/sim/debug/replay.hpp"

namespace vtakit::apps::debugger {

/// As in `ACC[5]`, or an address.
std::string name_of(const Place& place, const Replay& replay);
/// An entry's lanes, the fields of a uop or of each channel's scale, or a byte.
std::string value_of(const Place& place, const Replay& replay);

std::string show_instruction(int64_t index, const Replay& replay);
/// What runs next. For a loop under way, or with `with_step`, also its next step.
std::string show_position(const Replay& replay, bool with_step = false);
/// `count` entries or bytes from `first` on.
std::string show_values(const Place& first, int64_t count, const Replay& replay);
std::string show_tokens(const Replay& replay);
std::string show_last_write(const Place& place, const Replay& replay);

}  // namespace vtakit::apps::debugger
