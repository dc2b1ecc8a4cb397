#pragma once

#include "debug/operand_finder.hpp"

namespace vtakit::debug {

/// Works out one lane of the entry that the replay's next step completes, which is one of `reduce`.
Derivation::Reduction explain(const Reduce& reduce, int64_t lane, OperandFinder& operands);

}  // namespace vtakit::debug
