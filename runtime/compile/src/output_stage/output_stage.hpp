#pragma once

#include "arithmetic/weight_sums.hpp"
#include "output_stage/lane_program.hpp"

namespace vtakit::compiler {

/// Adds to `program` what takes `sums` to the layer's stored output. Those are the sums of
/// input * (weight - its zero point), with the input's zero point standing in for the padding.
void emit_output_stage(LaneProgram& program, const Convolution& layer,
                       std::span<const WeightSums> filter_sums, const OutputStage& stage,
                       const Features& core);

}  // namespace vtakit::compiler
