#pragma once

#include "output_stage/lane_program.hpp"
#include "tile/workload.hpp"
#include "vtakit/runtime/tiling.hpp"

namespace vtakit::compiler {

/// The tiling with the lowest estimated cycles among those that fit and agree with `forced`.
/// Without that, one always fits; with it, this throws InputError to say what does not.
PlannedTiling plan_tiling(const Workload& work, const LaneProgram& output_stage,
                          const Config& config, const ForcedTiling& forced);

}  // namespace vtakit::compiler
