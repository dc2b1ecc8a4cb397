#include "output_stage/output_stage.hpp"
#include "tile/edge_correction.hpp"
#include "tile/gemm_patches.hpp"
#include "tile/layers.hpp"
#include "tile/packed_weights.hpp"
#include "tile/reduce_writer.hpp"

namespace vtakit::compiler {
namespace {

/// One phase of a convolution: loads each summand of a chunk's weights, and has it multiplied.
class WeightedSum : public Reduction {
 public:
  WeightedSum(TaskBuilder& builder, PackedWeights& weights)
      : builder_(builder), weights_(weights) {}

  void prefetch(const Chunk& chunk) final {
    first_summand_ = builder_.load(Role::weights, weights_[chunk].front().weights);
  }

  void accumulate(const LoadedChunk& loaded) final {
    const auto& passes = weights_[loaded.chunk];
    for (const PackedWeights::Pass& pass : passes) {
      multiply(
          loaded, pass,
          &pass == &passes.front() ? first_summand_ : builder_.load(Role::weights, pass.weights));
    }
  }

 protected:
  TaskBuilder& builder() const { return builder_; }

 private:
  virtual void multiply(const LoadedChunk& loaded, const PackedWeights::Pass& pass,
                        Local weights) = 0;

  TaskBuilder& builder_;
  PackedWeights& weights_;
  /// Of the current chunk.
  Local first_summand_;
};

class SumByGemm final : public WeightedSum {
 public:
  SumByGemm(TaskBuilder& builder, PackedWeights& weights,
            const std::optional<EdgeCorrection>& edges)
      : WeightedSum(builder, weights), edges_(edges) {}

  void conclude(const Tile& tile) override {
    if (edges_) edges_->apply(tile);
  }

 private:
  void multiply(const LoadedChunk& loaded, const PackedWeights::Pass& pass,
                Local weights) override {
    const Chunk& chunk = loaded.chunk;
    for (const Patch& patch : patches_of(loaded)) {
      std::vector<Uop> uops;
      for (int64_t i = patch.tap_rows.first; i < patch.tap_rows.end(); ++i) {
        for (int64_t j = patch.tap_columns.first; j < patch.tap_columns.end(); ++j) {
          const int64_t tap =
              (i - chunk.tap_rows.first) * chunk.tap_columns.count + j - chunk.tap_columns.first;
          int64_t weight = tap * std::ssize(pass.pairs);
          for (const BlockPair pair : pass.pairs) uops.push_back(patch.uop(i, j, pair, weight++));
        }
      }
      builder().gemm({patch.loops}, uops, local_of(sums), loaded.inputs, weights, patch.remark());
    }
  }

  const std::optional<EdgeCorrection>& edges_;
};

class SumByReduce final : public WeightedSum {
 public:
  SumByReduce(TaskBuilder& builder, PackedWeights& weights, const Workload& work,
              const WindowAxes& axes, int32_t zero_point)
      : WeightedSum(builder, weights),
        writer_(builder, axes, work.grouping, zero_point),
        slides_(work.primitive == Primitive::slide) {}

  void conclude(const Tile& tile) override { writer_.conclude(tile); }

 private:
  void multiply(const LoadedChunk& loaded, const PackedWeights::Pass& pass,
                Local weights) override {
    if (!slides_) {
      for (const Slice& run : pass.runs) writer_.gather_products(loaded, run, pass.pairs, weights);
      return;
    }
    const Chunk& chunk = loaded.chunk;
    int64_t first = 0;
    for (const Slice& rows :
         window_passes(chunk.tap_rows, chunk.tap_columns.count, builder().config().block())) {
      for (const Slice& run : pass.runs) {
        writer_.slide(loaded, rows, {{weights, first, run}});
        first += run.count;
      }
    }
  }

  ReduceWriter writer_;
  bool slides_;
};

Primitive primitive_for(const QuantizedConvolution& convolution, const Workload& work,
                        const Config& config) {
  if (!config.core().features.extended) return Primitive::gemm;
  const WindowAxis& columns = work.axes.columns;
  const std::optional<Extent>& taps = convolution.tiling.taps;
  return work.grouping.is_channelwise() && !convolution.layer.transposed &&
                 (!taps || taps->width == columns.taps) && can_slide(columns, config)
             ? Primitive::slide
             : Primitive::gather;
}

}  // namespace

PlannedTiling tile_convolution(TaskBuilder& builder, const QuantizedConvolution& convolution,
                               TensorLayout input, TensorLayout output) {
  const auto& [layer, stage, forced] = convolution;
  // Only a transposed layer has more than one phase.
  Phases phases = phases_of(layer.shape());
  if (layer.shape().is_pointwise() && forced.pixels.value_or(Extent{}).height == 1) {
    flatten_together({&input, &output});
    const auto [rows, columns] = axes_of({}, input.shape());
    phases = {{whole_phase(rows)}, {whole_phase(columns)}};
  }

  const Features& core = builder.config().core().features;
  const bool corrects_edges = !core.extended && EdgeCorrection::is_needed(layer);
  const std::vector<WeightSums> filter_sums = filter_sums_of(layer);
  LaneProgram program(/*inputs=*/1);
  if (corrects_edges) program.reserve(edge_terms);
  emit_output_stage(program, layer, filter_sums, stage, core);

  const Summands summands(layer, builder.config().block());
  Workload work{.images = input.images(),
                .axes = {largest_axis(phases.rows), largest_axis(phases.columns)},
                .grouping = {layer.filters(), layer.groups, layer.channels_per_group()},
                .passes = summands.passes(),
                .corrects_edges = corrects_edges};
  work.primitive = primitive_for(convolution, work, builder.config());
  SlidingWindow window(builder, work, program, std::ssize(phases.rows) * std::ssize(phases.columns),
                       forced);
  for (const Phase& rows : phases.rows) {
    for (const Phase& columns : phases.columns) {
      std::optional<EdgeCorrection> edges;
      if (corrects_edges) edges.emplace(builder, layer, filter_sums, rows, columns);
      PackedWeights weights(builder, layer, summands, work, rows, columns);
      const WindowAxes axes{rows.axis, columns.axis};
      const TensorLayout sampled = output.sampled(rows.outputs, columns.outputs);
      if (core.extended) {
        SumByReduce reduction(builder, weights, work, axes, layer.input_zero_point);
        window.run(axes, input, sampled, reduction);
      } else {
        SumByGemm reduction(builder, weights, edges);
        window.run(axes, input, sampled, reduction);
      }
    }
  }
  return window.plan();
}

}  // namespace vtakit::compiler
