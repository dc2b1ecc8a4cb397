#pragma once

#include <span>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::backends {

/// Whether a valid stream's loops take only uops that it has loaded itself, from memory that none
/// of its STOREs comes near. Then validation has seen the uops that it will use under any timing
/// and on any device, and a back end need check nothing as it runs.
bool has_fixed_uops(std::span<const Instruction> stream, const Config& config);

}  // namespace vtakit::backends
