#pragma once

#include "output_stage/rescale.hpp"

namespace vtakit::compiler {

// Both use up `x` and return the register of the result.

/// The way that works for any 31-bit mantissas, in about 20 passes.
Register emit_limb_rescale(LaneProgram& program, Register x, std::span<const LiveChannel> live,
                           Clamp clamp);

/// multiplier.apply(x * 2^left_shift), for |x| <= 255, a scale below 1 and a shift up to 23.
Register emit_widening_scale(LaneProgram& program, Register x, int left_shift,
                             Multiplier multiplier);

}  // namespace vtakit::compiler
