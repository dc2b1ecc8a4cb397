// The passes of ADD, MUL, SQUARED_DIFFERENCE, a copy and a fill, on vtax.

#include "arithmetic/exact_product.hpp"
#include "arithmetic/exact_sum.hpp"
#include "output_stage/rescale.hpp"
#include "tile/lane_passes.hpp"
#include "tile/layers.hpp"

namespace vtakit::compiler {
namespace {

/// TFLite scales two inputs to twice the larger of their scales. For the input that has that one,
/// the *coarse* one, this is exactly a half.
struct ByScale {
  struct Operand {
    const TensorLayout& layout;
    const Quantization& quantization;

    ReducePass times(int32_t weight) const {
      return ReducePass::adding(layout, quantization.zero_point, {weight});
    }
  };

  ByScale(const Operand& a, const Operand& b)
      : b_is_coarse(b.quantization.scale >= a.quantization.scale),
        fine(b_is_coarse ? a : b),
        coarse(b_is_coarse ? b : a) {}

  bool b_is_coarse;
  Operand fine;
  Operand coarse;
};

}  // namespace

void tile_add_by_reduce(TaskBuilder& builder, const Add& add, const TensorLayout& a,
                        const TensorLayout& b, const TensorLayout& output) {
  const ExactSum exact(add);
  const auto [b_is_coarse, fine, coarse] = ByScale({a, add.a}, {b, add.b});
  constexpr int32_t one = 1 << (ExactSum::extra_bits - wide_shift);
  const ChannelScale to_common = channel_scale({exact.to_common(fine.quantization)});
  ChannelScale to_output = channel_scale({exact.to_output}, add.sum.zero_point, add.clamp);
  // ACC then holds b - a.
  if (add.subtracts && !b_is_coarse) to_output = negated(to_output);
  tile_passes(builder,
              {fine.times(one).widened().scaled({to_common}),
               coarse.times(add.subtracts ? -one / 2 : one / 2).widened().scaled({to_output})},
              output);
}

void tile_squared_difference(TaskBuilder& builder, const SquaredDifference& op,
                             const TensorLayout& a, const TensorLayout& b,
                             const TensorLayout& output) {
  const ExactSquare exact(op);
  const auto [b_is_coarse, fine, coarse] = ByScale({a, op.a}, {b, op.b});
  // Only its negative is a weight.
  constexpr int32_t one = 1 << ExactSquare::extra_bits;
  const ChannelScale to_common = negated(channel_scale({exact.to_common(fine.quantization)}));
  tile_passes(builder,
              {fine.times(-one).scaled({to_common}), coarse.times(-one / 2), AluPass{AluOp::mul},
               ReducePass{}.scaled({channel_scale({exact.to_output}, op.square.zero_point)})},
              output);
}

void tile_multiply_by_reduce(TaskBuilder& builder, const Multiply& op, const TensorLayout& a,
                             const TensorLayout& b, const TensorLayout& output) {
  const ChannelScale scale = channel_scale({multiplier_of(op)}, op.product.zero_point, op.clamp);
  tile_passes(builder,
              {ReducePass::adding(a, op.a.zero_point), ReducePass::multiplying(b, op.b.zero_point),
               ReducePass{}.scaled({scale})},
              output);
}

void tile_copy(TaskBuilder& builder, const TensorLayout& input, const TensorLayout& output) {
  tile_passes(builder, {ReducePass::adding(input, 0).scaled({unit_scale()})}, output);
}

void tile_fill(TaskBuilder& builder, const Fill& fill, const TensorLayout& output) {
  tile_passes(builder, {ReducePass{}.scaled({unit_scale(fill.value)})}, output);
}

}  // namespace vtakit::compiler
