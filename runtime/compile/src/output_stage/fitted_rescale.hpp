#pragma once

#include "output_stage/rescale.hpp"

namespace vtakit::compiler {

/// A rescale is a staircase of at most 255 steps, and a short formula can usually be found that has
/// the very same steps. If there is one for every channel, this emits it, leaving the result in the
/// low byte of `x`. Otherwise it emits nothing and returns false.
bool emit_fitted_rescale(LaneProgram& program, Register x, std::span<const LiveChannel> live,
                         Clamp clamp);

}  // namespace vtakit::compiler
