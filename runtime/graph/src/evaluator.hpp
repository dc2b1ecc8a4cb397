#pragma once

#include <span>

#include "vtakit/runtime/operators.hpp"

namespace vtakit {

/// Computes an operator that has no MACs and no window, on inputs that `infer` accepts. Importers
/// and passes are handed the host's, so that what they work out ahead is what a run would give.
using Evaluator = AnyTensor (*)(const Operator& operation,
                                std::span<const AnyTensor* const> inputs);

}  // namespace vtakit
