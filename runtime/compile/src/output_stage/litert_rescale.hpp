#pragma once

#include "output_stage/rescale.hpp"

namespace vtakit::compiler {

/// The way that works for any channels with LiteRT's rounding. It uses up `x`, and returns the
/// register of the result.
Register emit_litert_rescale(LaneProgram& program, Register x, std::span<const LiveChannel> live,
                             Clamp clamp);

}  // namespace vtakit::compiler
