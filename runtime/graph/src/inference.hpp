#pragma once

#include <span>

#include "vtakit/runtime/graph.hpp"

namespace vtakit {

/// The shape and type of what an operator gives. Throws InputError if it is inconsistent, or cannot
/// take these inputs.
Value infer_result(const Operator& operation, std::span<const Value* const> inputs);

/// Throws InputError unless a tensor of the shape `from` can be taken as `to`.
void check_same_size(const Shape& from, const Shape& to);

}  // namespace vtakit
