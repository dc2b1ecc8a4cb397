#include <algorithm>
#include <cstring>
#include <map>

#include "output_stage/output_stage.hpp"
#include "tile/edge_correction.hpp"
#include "tile/layers.hpp"
#include "tile/sliding_window.hpp"

namespace vtakit::compiler {
namespace {

// A weight less its zero point may not fit in int8. It is then the sum of two or three terms that
// do, and each term takes a pass of the GEMM array.

int8_t term_of(int32_t weight, int64_t term) {
  for (; term > 0; --term) weight -= std::clamp(weight, -128, 127);
  return static_cast<int8_t>(std::clamp(weight, -128, 127));
}

int64_t count_terms(const Convolution& layer) {
  int64_t terms = 1;
  for (int64_t filter = 0; filter < layer.filters(); ++filter) {
    const int32_t zero_point = layer.weight_zero_point(filter);
    if (zero_point == 0) continue;
    const auto [least, most] = std::ranges::minmax(layer.weights_of(filter));
    while (term_of(least - zero_point, terms) != 0 || term_of(most - zero_point, terms) != 0) {
      ++terms;
    }
  }
  return terms;
}

/// One phase of a convolution.
class WeightedSum final : public Reduction {
 public:
  WeightedSum(TaskBuilder& builder, const Convolution& layer, const Workload& work,
              const Phase& rows, const Phase& columns, std::optional<EdgeCorrection> edges)
      : builder_(builder),
        layer_(layer),
        work_(work),
        rows_(rows),
        columns_(columns),
        block_(builder.config().block()),
        edges_(std::move(edges)),
        table_(builder.add_constants("weights", MemoryType::wgt)) {}

  void prefetch(const Chunk& chunk) override {
    first_term_ = builder_.load(Role::weights, pack(chunk).terms.front());
  }

  void accumulate(const Chunk& chunk, Local inputs, std::span<const Patch> patches) override {
    const auto& [pairs, terms] = pack(chunk);
    for (const ArrayPart& term : terms) {
      const Local weights =
          &term == &terms.front() ? first_term_ : builder_.load(Role::weights, term);
      for (const Patch& patch : patches) {
        std::vector<Uop> uops;
        for (int64_t i = patch.tap_rows.first; i < patch.tap_rows.end(); ++i) {
          for (int64_t j = patch.tap_columns.first; j < patch.tap_columns.end(); ++j) {
            const int64_t tap =
                (i - chunk.tap_rows.first) * chunk.tap_columns.count + j - chunk.tap_columns.first;
            int64_t weight = tap * std::ssize(pairs);
            for (const BlockPair pair : pairs) uops.push_back(patch.uop(i, j, pair, weight++));
          }
        }
        builder_.gemm(patch.loops, uops, local_of(sums), inputs, weights);
      }
    }
  }

  void conclude(const Tile& tile) override {
    if (edges_) edges_->apply(tile);
  }

 private:
  struct PackedChunk {
    std::vector<BlockPair> pairs;
    /// Each is [tap row][tap column][pair].
    std::vector<ArrayPart> terms;
  };

  const PackedChunk& pack(const Chunk& chunk) {
    const auto [place, is_new] = packed_.try_emplace(chunk);
    PackedChunk& packed = place->second;
    if (!is_new) return packed;
    packed.pairs = block_pairs(chunk, work_.grouping, block_);
    const int64_t count = chunk.tap_rows.count * chunk.tap_columns.count * std::ssize(packed.pairs);
    for (int64_t term = 0; term < work_.passes; ++term) {
      const auto [part, bytes] = builder_.extend(table_, count);
      packed.terms.push_back(part);
      uint8_t* entry = bytes.data();
      for (int64_t i = chunk.tap_rows.first; i < chunk.tap_rows.end(); ++i) {
        for (int64_t j = chunk.tap_columns.first; j < chunk.tap_columns.end(); ++j) {
          const int64_t tap =
              rows_.kernel_tap(i) * layer_.weights.shape[2] + columns_.kernel_tap(j);
          for (const auto [input, output] : packed.pairs) {
            fill(entry, chunk.output_blocks.first + output, chunk.input_blocks.first + input, tap,
                 term);
            entry += block_ * block_;
          }
        }
      }
    }
    return packed;
  }

  /// `entry` starts as zeros, which stay wherever a filter or a channel does not exist.
  void fill(uint8_t* entry, int64_t output_block, int64_t input_block, int64_t tap,
            int64_t term) const {
    const int64_t depth = layer_.channels_per_group();
    const int64_t filter_size = layer_.weights.shape[1] * layer_.weights.shape[2] * depth;
    const Slice filters = Slice{output_block * block_, block_}.within({0, layer_.filters()});
    const Slice lanes{input_block * block_, block_};
    for (int64_t filter = filters.first; filter < filters.end(); ++filter, entry += block_) {
      const Slice group{layer_.groups > 1 ? work_.grouping.first_channel(filter) : 0, depth};
      const Slice channels = lanes.within(group);
      if (channels.empty()) continue;
      const int8_t* weights =
          &layer_.weights.values[filter * filter_size + tap * depth + channels.first - group.first];
      uint8_t* target = entry + channels.first - lanes.first;
      if (const int32_t zero_point = layer_.weight_zero_point(filter);
          zero_point == 0 && term == 0) {
        std::memcpy(target, weights, channels.count);
      } else {
        std::transform(weights, weights + channels.count, target,
                       [&](int8_t weight) { return term_of(weight - zero_point, term); });
      }
    }
  }

  TaskBuilder& builder_;
  const Convolution& layer_;
  const Workload& work_;
  const Phase& rows_;
  const Phase& columns_;
  int64_t block_;
  std::optional<EdgeCorrection> edges_;
  ArrayId table_;
  std::map<Chunk, PackedChunk> packed_;
  /// Of the current chunk.
  Local first_term_;
};

}  // namespace

PlannedTiling tile_convolution(TaskBuilder& builder, const QuantizedConvolution& convolution,
                               TensorLayout input, TensorLayout output) {
  const auto& [layer, stage, forced] = convolution;
  Phases phases = phases_of(layer.shape());
  if (layer.shape().is_pointwise() && forced.pixels.value_or(Extent{}).height == 1) {
    flatten_together({&input, &output});
    const auto [rows, columns] = axes_of({}, input.shape());
    phases = {{whole_phase(rows)}, {whole_phase(columns)}};
  }

  const bool corrects_edges = EdgeCorrection::is_needed(layer);
  const std::vector<WeightSums> filter_sums = filter_sums_of(layer);
  LaneProgram program(corrects_edges ? 2 : 1);
  if (corrects_edges) program.release(edge_terms);
  emit_output_stage(program, layer, filter_sums, stage);

  const Workload work{.images = input.images(),
                      .axes = {largest_axis(phases.rows), largest_axis(phases.columns)},
                      .grouping = {layer.filters(), layer.groups, layer.channels_per_group()},
                      .passes = count_terms(layer),
                      .corrects_edges = corrects_edges};
  SlidingWindow window(builder, work, program, std::ssize(phases.rows) * std::ssize(phases.columns),
                       forced);
  for (const Phase& rows : phases.rows) {
    for (const Phase& columns : phases.columns) {
      std::optional<EdgeCorrection> edges;
      if (corrects_edges) edges.emplace(builder, layer, filter_sums, rows, columns);
      WeightedSum reduction(builder, layer, work, rows, columns, std::move(edges));
      window.run({rows.axis, columns.axis}, input, output.sampled(rows.outputs, columns.outputs),
                 reduction);
    }
  }
  return window.plan();
}

}  // namespace vtakit::compiler
