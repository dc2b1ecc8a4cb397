#pragma once

// Each of these adds the tasks of one valid layer, whose tensors have the shapes that it says.

#include "tile/task_builder.hpp"
#include "vtakit/runtime/operators.hpp"

namespace vtakit::compiler {

PlannedTiling tile_convolution(TaskBuilder& builder, const QuantizedConvolution& convolution,
                               TensorLayout input, TensorLayout output);

void tile_pool(TaskBuilder& builder, const Pool& pool, const TensorLayout& input,
               const TensorLayout& output);

/// With passes of the ALU.
void tile_add(TaskBuilder& builder, const Add& add, TensorLayout a, TensorLayout b,
              TensorLayout output);

/// The rest are for vtax.
void tile_add_by_reduce(TaskBuilder& builder, const Add& add, TensorLayout a, TensorLayout b,
                        TensorLayout output);
void tile_multiply(TaskBuilder& builder, const Multiply& multiply, TensorLayout a, TensorLayout b,
                   TensorLayout output);

/// Gives each byte as it is, and so through the builder's table.
void tile_copy(TaskBuilder& builder, TensorLayout input, TensorLayout output);

void tile_resize(TaskBuilder& builder, const Resize& resize, const TensorLayout& input,
                 const TensorLayout& output);

}  // namespace vtakit::compiler
