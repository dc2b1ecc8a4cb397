#pragma once

#include <string>

#include "vtakit/sim/debug/derivation.hpp"

namespace vtakit::apps::debugger {

/// What `why` prints, in whole lines.
std::string show_derivation(const Derivation& derivation, int64_t address, const Replay& replay);

}  // namespace vtakit::apps::debugger
