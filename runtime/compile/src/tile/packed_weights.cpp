#include "tile/packed_weights.hpp"

#include <algorithm>
#include <cstring>

#include "tile/reduce_writer.hpp"

namespace vtakit::compiler {

PackedWeights::PackedWeights(TaskBuilder& builder, const Convolution& layer,
                             const Summands& summands, const Workload& work, const Phase& rows,
                             const Phase& columns)
    : builder_(builder),
      layer_(layer),
      summands_(summands),
      work_(work),
      rows_(rows),
      columns_(columns),
      block_(builder.config().block()),
      array_(builder.add_constants("weights", MemoryType::wgt)) {
  // A phase has only some of the taps, and padding may add to them.
  builder.reserve(
      array_, layer.filters() * rows.taps.count * columns.taps.count * layer.channels_per_group());
}

const std::vector<PackedWeights::Pass>& PackedWeights::operator[](const Chunk& chunk) {
  const auto [place, is_new] = packed_.try_emplace(chunk);
  std::vector<Pass>& passes = place->second;
  if (!is_new) return passes;
  std::vector<BlockPair> pairs = block_pairs(chunk, work_.grouping, block_);
  // Where each channel is its own group, a chunk reaches only some of its tile's blocks.
  const Slice outputs = work_.grouping.is_channelwise() ? chunk.input_blocks : chunk.output_blocks;
  for (int64_t summand = 0; summand < summands_.count(); ++summand) {
    std::erase_if(pairs, [&](BlockPair pair) {
      return !summands_.is_needed(chunk.output_blocks.first + pair.output,
                                  chunk.input_blocks.first + pair.input, summand);
    });
    if (pairs.empty()) break;
    passes.push_back({summands_.runs(outputs, summand), pairs,
                      work_.primitive == Primitive::slide ? pack_windows(chunk, pairs, summand)
                                                          : pack_matrices(chunk, pairs, summand)});
  }
  return passes;
}

ArrayPart PackedWeights::pack_matrices(const Chunk& chunk, std::span<const BlockPair> pairs,
                                       int64_t summand) const {
  const auto [part, bytes] =
      builder_.extend(array_, chunk.tap_rows.count * chunk.tap_columns.count * std::ssize(pairs));
  uint8_t* entry = bytes.data();
  for (int64_t i = chunk.tap_rows.first; i < chunk.tap_rows.end(); ++i) {
    for (int64_t j = chunk.tap_columns.first; j < chunk.tap_columns.end(); ++j) {
      for (const auto [input, output] : pairs) {
        fill(entry, chunk.output_blocks.first + output, chunk.input_blocks.first + input,
             kernel_tap(i, j), summand);
        entry += block_ * block_;
      }
    }
  }
  return part;
}

ArrayPart PackedWeights::pack_windows(const Chunk& chunk, std::span<const BlockPair> pairs,
                                      int64_t summand) const {
  const int64_t width = chunk.tap_columns.count;
  const std::vector<Slice> passes = window_passes(chunk.tap_rows, width, block_);
  const int64_t lanes = std::ssize(pairs) * block_;
  const auto [part, bytes] = builder_.extend(array_, std::ssize(passes) * std::ssize(pairs));
  for (int64_t first_lane = 0; first_lane < lanes; ++first_lane) {
    const int64_t filter = (chunk.input_blocks.first + pairs[first_lane / block_].input) * block_ +
                           first_lane % block_;
    if (filter >= layer_.filters()) break;
    const std::span<const int8_t> weights = layer_.weights_of(filter);
    for (int64_t lane = first_lane; const Slice& rows : passes) {
      for (int64_t i = rows.first; i < rows.end(); ++i) {
        for (int64_t j = 0; j < width; ++j) {
          bytes[lane * block_ + window_position(rows, width, i, j)] =
              summand_of(weights[kernel_tap(i, j)] - layer_.weight_zero_point(filter), summand);
        }
      }
      lane += lanes;
    }
  }
  return part;
}

/// `entry` starts as zeros, which stay wherever a filter or a channel does not exist.
void PackedWeights::fill(uint8_t* entry, int64_t output_block, int64_t input_block, int64_t tap,
                         int64_t summand) const {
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
        zero_point == 0 && summand == 0) {
      std::memcpy(target, weights, channels.count);
    } else {
      std::transform(weights, weights + channels.count, target,
                     [&](int8_t weight) { return summand_of(weight - zero_point, summand); });
    }
  }
}

}  // namespace vtakit::compiler
