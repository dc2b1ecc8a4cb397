#pragma once

#include "allocate/allocate.hpp"

namespace vtakit::compiler {

/// Fits the commands into instructions, and derives their tokens. Each array becomes a region.
/// Throws InputError for a launch that is over the limit of instructions.
Program emit(AllocatedLaunch launch);

}  // namespace vtakit::compiler
