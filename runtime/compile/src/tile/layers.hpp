#pragma once

// Each of these adds the tasks of one valid layer, whose tensors have the shapes that it says.

#include "place/device_operators.hpp"
#include "tile/task_builder.hpp"

namespace vtakit::compiler {

// For both cores.

PlannedTiling tile_convolution(TaskBuilder& builder, const QuantizedConvolution& convolution,
                               TensorLayout input, TensorLayout output);
void tile_pool(TaskBuilder& builder, const Pool& pool, const TensorLayout& input,
               const TensorLayout& output);

void tile_packing(TaskBuilder& builder, const TensorLayout& input, const TensorLayout& packed);
/// Some blocks of one of the packed matrices, as entries of WGT.
ArrayPart packed_part(const TensorLayout& packed, int64_t matrix, Slice row_blocks,
                      Slice column_blocks);
void tile_transposition(TaskBuilder& builder, const TensorLayout& packed,
                        const TensorLayout& output);
void tile_matrix_product(TaskBuilder& builder, const MatrixProduct& product, const TensorLayout& a,
                         const TensorLayout& packed, const TensorLayout& output);

// With passes of the ALU, for VTA.

void tile_add(TaskBuilder& builder, const Add& add, const TensorLayout& a, const TensorLayout& b,
              const TensorLayout& output);
void tile_multiply(TaskBuilder& builder, const Multiply& op, const TensorLayout& a,
                   const TensorLayout& b, const TensorLayout& output);

// For vtax.

void tile_add_by_reduce(TaskBuilder& builder, const Add& add, const TensorLayout& a,
                        const TensorLayout& b, const TensorLayout& output);
void tile_multiply_by_reduce(TaskBuilder& builder, const Multiply& op, const TensorLayout& a,
                             const TensorLayout& b, const TensorLayout& output);
void tile_squared_difference(TaskBuilder& builder, const SquaredDifference& op,
                             const TensorLayout& a, const TensorLayout& b,
                             const TensorLayout& output);
void tile_prelu(TaskBuilder& builder, const PreluLayer& layer, const TensorLayout& input,
                const TensorLayout& slopes, const TensorLayout& output);
/// Gives each byte as it is, and so through the builder's table.
void tile_copy(TaskBuilder& builder, const TensorLayout& input, const TensorLayout& output);
void tile_fill(TaskBuilder& builder, const Fill& fill, const TensorLayout& output);

void tile_resize(TaskBuilder& builder, const Resize& resize, const TensorLayout& input,
                 const TensorLayout& output);
void tile_interpolation(TaskBuilder& builder, const Interpolate& op, const TensorLayout& input,
                        const TensorLayout& output);

void tile_selection(TaskBuilder& builder, const Selection& selection, const TensorLayout& input,
                    const TensorLayout& output);
void tile_channel_mean(TaskBuilder& builder, const ChannelMean& mean, const TensorLayout& input,
                       const TensorLayout& output);

void tile_softmax_scales(TaskBuilder& builder, const TensorLayout& planes,
                         const TensorLayout& output);
void tile_softmax_shares(TaskBuilder& builder, const TensorLayout& planes,
                         const TensorLayout& scales, const TensorLayout& output);

}  // namespace vtakit::compiler
