#pragma once

#include "output_stage/lane_program.hpp"
#include "vtakit/runtime/operators.hpp"

namespace vtakit::compiler {

inline constexpr Register first_input{0};
inline constexpr Register second_input{1};

/// Takes the two inputs to exactly the sum that TFLite gives.
LaneProgram add_stage(const Add& add);

}  // namespace vtakit::compiler
