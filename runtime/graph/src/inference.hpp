#pragma once

#include <span>

#include "vtakit/runtime/graph.hpp"

namespace vtakit {

/// `infer` for any operator. Throws InputError if it is inconsistent, or cannot take these inputs.
Inferred infer_result(const Operator& operation, std::span<const Value* const> inputs);
Inferred infer_result(const Operator& operation, const Graph& graph,
                      const std::vector<ValueId>& inputs);
/// For inputs of one type that no graph holds yet.
Shape infer_shape(const Operator& operation, const std::vector<Shape>& inputs, ElementType type);

void check_input_count(const Operator& operation, std::size_t count);
/// Throws InputError unless a tensor of the shape `from` can be taken as `to`.
void check_same_size(const Shape& from, const Shape& to);

/// Runs `action`, which adds nodes that vtakit has made up itself. They may be over a limit, but if
/// they are inconsistent, that is no fault of the user's.
template <class Action>
auto blaming_vtakit(Action&& action) {
  try {
    return action();
  } catch (const UnsupportedError&) {
    throw;
  } catch (const InputError& error) {
    throw InternalError(error.what());
  }
}

}  // namespace vtakit
