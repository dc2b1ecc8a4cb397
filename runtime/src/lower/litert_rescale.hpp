#pragma once

#include "lower/rescale.hpp"

namespace vtakit {

/// The way that works for any channels with LiteRT's rounding. It uses up `x`, and returns the
/// register of the result.
Register emit_litert_rescale(LaneProgram& program, Register x, std::span<const LiveChannel> live,
                             Clamp clamp);

}  // namespace vtakit
