// The product of two tensors, on both cores. The first goes through INP, and the second, packed, is
// its weights. With the zero points za and zb, and K terms in a sum:
//
//   sum of (a - za)(b - zb) = sum of ab - zb * (sum of a) - za * (sum of b) + K * za * zb
//
// The sum of a is a row's, and the array takes it with weights of 1. The sum of b is a column's,
// and takes an input of 1. vtax needs only the first, since it takes za off its inputs.

#include "arithmetic/exact_product.hpp"
#include "output_stage/rescale.hpp"
#include "tile/constant_weights.hpp"
#include "tile/epilogue.hpp"
#include "tile/layers.hpp"
#include "tile/tile_size.hpp"

namespace vtakit::compiler {
namespace {

constexpr Register row_sums{1};
constexpr Register column_sums{2};

/// The number of the operand's matrix that stands at a place of the result's stack.
int64_t matrix_at(const Indexing& stack, int64_t place) {
  int64_t number = 0;
  for (std::size_t axis = stack.shape.size(); axis-- > 0; place /= stack.shape[axis]) {
    number += place % stack.shape[axis] * stack.strides[axis];
  }
  return number;
}

class ProductWriter {
 public:
  ProductWriter(TaskBuilder& builder, const MatMul& op, int64_t terms)
      : builder_(builder),
        op_(op),
        is_extended_(config().core().features.extended),
        term_blocks_(ceil_div(terms, config().block())) {
    if (op.b.zero_point != 0) {
      program_.reserve(row_sums);
      // The second entry is for the last block, whose spare lanes hold anything.
      const int64_t last_lanes = terms - (term_blocks_ - 1) * config().block();
      unit_weights_ = add_weights(builder, "ones", 2, [&](int64_t entry, int64_t /*n*/, int64_t k) {
        return entry == 0 || k < last_lanes;
      });
    }
    if (op.a.zero_point != 0 && !is_extended_) {
      program_.reserve(column_sums);
      unit_input_ = {builder.add_constants("one", MemoryType::inp, Bytes(config().block(), 1))};
    }
    ScaledChannel sum{multiplier_of(op)};
    if (terms <= int32_max / largest_product) {
      sum.most = terms * largest_product;
      sum.least = -sum.most;
    }
    if (!is_extended_) sum.bias = terms * op.a.zero_point * op.b.zero_point;
    emit_rescaled_sums(program_, {&sum, 1}, op.product.zero_point, op.clamp,
                       config().core().features);
  }

  void run(const MatrixProduct& product, const TensorLayout& a, const TensorLayout& packed,
           const TensorLayout& output) {
    Epilogue epilogue(builder_, program_, output.blocks());
    const Tiling tiling = begin_group(epilogue.budget(), output);
    for (int64_t place = 0; place < output.matrices(); ++place) {
      const TensorLayout rows = a.matrix(matrix_at(product.a_stack, place));
      const int64_t b_matrix = matrix_at(product.b_stack, place);
      const TensorLayout result = output.matrix(place);
      const auto add_task = [&](const Tile& tile) {
        epilogue.begin_task(tile);
        for (const Slice& terms : cut({0, term_blocks_}, tiling.input_blocks)) {
          accumulate(tile, terms, rows.part_of({0, tile.rows, tile.columns, terms}),
                     packed_part(packed, b_matrix, tile.blocks, terms));
        }
        take_zero_points_off(tile);
        epilogue.end_task(result);
      };
      for (const Slice& blocks : cut({0, output.blocks()}, tiling.output_blocks)) {
        result.for_each_tile(blocks, blocks.count, tiling.pixels, add_task);
      }
    }
  }

 private:
  const Config& config() const { return builder_.config(); }

  /// A tile has rows enough to outlast the load of its weights, and then all the blocks that fit.
  Tiling begin_group(const AccumulatorBudget& budget, const TensorLayout& output) {
    const Slots inputs = slots_in(addressable(MemoryType::inp, config()), 4);
    const Slots weights = slots_in(addressable(MemoryType::wgt, config()), 4);
    const int64_t rows = output.shape().width;
    const int64_t wanted =
        std::min(rows, 2 * ceil_div(config().element_bytes(MemoryType::wgt), config().bus_bytes()));
    const auto at_most = [&](int64_t entries, int64_t limit) {
      return std::clamp<int64_t>(entries / wanted, 1, limit);
    };
    Tiling tiling{.out_slots = 2};
    tiling.input_blocks =
        even_size(term_blocks_, at_most(inputs.entries_each, weights.entries_each));
    tiling.output_blocks =
        even_size(output.blocks(),
                  at_most(budget.max_pixels(1, tiling.out_slots),
                          std::min(weights.entries_each / tiling.input_blocks, max_reduce_blocks)));
    tiling.pixels = {
        1, even_size(rows, std::min(inputs.entries_each / tiling.input_blocks,
                                    budget.max_pixels(tiling.output_blocks, tiling.out_slots)))};
    PerRole<Slots> slots = budget.slots(tiling);
    slots[Role::inputs] = inputs;
    slots[Role::weights] = weights;
    builder_.begin_group(slots);
    return tiling;
  }

  void accumulate(const Tile& tile, Slice terms, const ArrayPart& a, const ArrayPart& b) {
    const Local weights = builder_.load(Role::weights, b);
    const Local inputs = builder_.load(Role::inputs, a);
    const int64_t rows = tile.columns.count;
    std::vector<Uop> by_b;
    std::vector<Uop> by_ones;
    std::vector<Uop> of_one;
    for (int32_t k = 0; k < terms.count; ++k) {
      by_b.push_back({0, k, k});
      by_ones.push_back({0, k, terms.first + k + 1 == term_blocks_ ? 1 : 0});
      of_one.push_back({0, 0, k});
    }
    // The output stage goes with a task's last REDUCE, so the sums themselves follow the rows'.
    if (unit_weights_) {
      multiply(row_sums, {rows, 1}, terms, by_ones, inputs,
               builder_.load(Role::weights, *unit_weights_));
    }
    multiply(sums, {rows, tile.blocks.count}, terms, by_b, inputs, weights);
    if (unit_input_) {
      multiply(column_sums, {1, tile.blocks.count}, terms, of_one,
               builder_.load(Role::inputs, *unit_input_), weights);
    }
  }

  /// Into `size` rows and blocks of a register, from zero if these are the first terms.
  void multiply(Register target, Extent size, Slice terms, std::span<const Uop> uops, Local inputs,
                Local weights) {
    const auto [rows, blocks] = size;
    if (is_extended_) {
      const Reduce loops{.clear = terms.first == 0,
                         .blocks = blocks,
                         .rows = 1,
                         .columns = rows,
                         .dst_factors = {0, blocks},
                         .src_factors = {0, terms.count},
                         .wgt_block = terms.count,
                         .zero_point = op_.a.zero_point};
      return builder_.reduce(
          {.loops = loops, .dst = local_of(target), .src = inputs, .wgt = weights}, uops);
    }
    const LoopNest loops{.iter_out = blocks, .iter_in = rows, .dst = {1, blocks}};
    if (terms.first == 0) builder_.clear(loops, local_of(target));
    Gemm gemm{loops, {terms.count, 0}};
    gemm.src.inner = terms.count;
    builder_.gemm(gemm, uops, local_of(target), inputs, weights);
  }

  void take_zero_points_off(const Tile& tile) {
    const int64_t rows = tile.columns.count;
    const int64_t blocks = tile.blocks.count;
    // Each of `count` totals goes to `each` entries; `spacing` says how far apart those lie.
    const auto subtract = [&](Register totals, int32_t zero_point, int64_t count, int64_t each,
                              Factors spacing) {
      const LoopNest alone{.iter_out = 1, .iter_in = count, .dst = {0, 1}};
      builder_.alu({alone, AluOp::mul, /*use_imm=*/true, static_cast<int16_t>(-zero_point)},
                   std::array{Uop{}}, local_of(totals), {}, {"the other zero point"});
      const LoopNest spread{.iter_out = count, .iter_in = each, .dst = spacing, .src = {1, 0}};
      builder_.alu({spread, AluOp::add}, std::array{Uop{}}, local_of(sums), local_of(totals));
    };
    if (unit_input_) subtract(column_sums, op_.a.zero_point, blocks, rows, {1, blocks});
    if (!unit_weights_) return;
    subtract(row_sums, op_.b.zero_point, rows, blocks, {blocks, 1});
    if (!is_extended_) return;
    const Reduce unchanged{.blocks = 1, .rows = 1, .columns = rows * blocks, .dst_factors = {0, 1}};
    builder_.reduce({.loops = unchanged, .dst = local_of(sums)}, {&blank_uop, 1});
  }

  TaskBuilder& builder_;
  const MatMul& op_;
  bool is_extended_;
  int64_t term_blocks_;
  LaneProgram program_{/*inputs=*/1};
  std::optional<ArrayPart> unit_weights_;
  std::optional<ArrayPart> unit_input_;
};

}  // namespace

void tile_matrix_product(TaskBuilder& builder, const MatrixProduct& product, const TensorLayout& a,
                         const TensorLayout& packed, const TensorLayout& output) {
  ProductWriter(builder, product.mat_mul, a.shape().channels).run(product, a, packed, output);
}

}  // namespace vtakit::compiler
