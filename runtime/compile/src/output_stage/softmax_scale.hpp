#pragma once

#include "output_stage/lane_program.hpp"

namespace vtakit::compiler {

/// `sum` holds a row's sum of exponentials, from 2^19 to under 2^31. This stores the bytes of a
/// channel's scale, a plane for each, with which the output stage takes an exponential to TFLite's
/// result. `fixed` has the fields that are the same for every row.
void emit_softmax_scale(LaneProgram& program, Register sum, const ChannelScale& fixed);

}  // namespace vtakit::compiler
