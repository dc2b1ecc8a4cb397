// Layers that take values from one lane to another, which only the array can do.
//
// Each block of the result is a sum of *terms*: a block of the same pixel, times a matrix of zeros
// and ones. With blocks of 4, dropping the first of 6 channels takes three terms:
//
//   result block 0 = input block 0 moved down a lane + input block 1 moved up three lanes
//   result block 1 = input block 1 moved down a lane
//
// The matrices repeat, so each is kept once. A mean over the channels has matrices of all ones.

#include <map>

#include "arithmetic/averaging.hpp"
#include "output_stage/rescale.hpp"
#include "tile/epilogue.hpp"
#include "tile/layers.hpp"
#include "tile/tile_size.hpp"

namespace vtakit::compiler {
namespace {

/// [result's lane][input's lane]
using LaneMatrix = std::vector<int8_t>;

/// By input block, and then by the result's block within its tile.
using LaneTerms = std::map<std::pair<int64_t, int64_t>, LaneMatrix>;

/// Terms whose inputs and matrices are in the buffers at one time.
struct Piece {
  Slice inputs;
  std::vector<LaneMatrix> matrices;
  /// For each block of the tile.
  std::map<int64_t, std::vector<Uop>> uops;
};

std::vector<Piece> pieces_of(const LaneTerms& terms, int64_t most_inputs, int64_t most_matrices) {
  std::vector<Piece> pieces;
  for (const auto& [blocks, matrix] : terms) {
    const int64_t input = blocks.first;
    const auto number_in = [&own = matrix](const Piece& piece) {
      return std::ranges::find(piece.matrices, own) - piece.matrices.begin();
    };
    if (pieces.empty() || input - pieces.back().inputs.first >= most_inputs ||
        number_in(pieces.back()) >= most_matrices) {
      pieces.push_back({{input, 0}});
    }
    Piece& piece = pieces.back();
    const int64_t number = number_in(piece);
    if (number == std::ssize(piece.matrices)) piece.matrices.push_back(matrix);
    piece.inputs.count = input + 1 - piece.inputs.first;
    piece.uops[blocks.second].push_back(
        {0, static_cast<int32_t>(input - piece.inputs.first), static_cast<int32_t>(number)});
  }
  return pieces;
}

class LaneSums {
 public:
  LaneSums(TaskBuilder& builder, const ChannelScale& scale, const TensorLayout& input,
           const TensorLayout& output)
      : builder_(builder),
        input_(input),
        output_(output),
        scale_(add_scales(builder, {&scale, 1})) {
    flatten_together({&input_, &output_});
  }

  /// `terms_of` gives those of some blocks of the result.
  void run(const std::function<LaneTerms(Slice)>& terms_of) {
    const Config& config = builder_.config();
    PerRole<Slots> slots{};
    for (const Role role : {Role::inputs, Role::weights, Role::scales, Role::register0}) {
      slots[role] = slots_in(transferable(buffer_of(role), config), 2);
    }
    builder_.begin_group(slots);
    const int64_t room =
        std::min({slots[Role::inputs].entries_each, slots[Role::register0].entries_each,
                  std::max(best_tile_entries(input_, config), best_tile_entries(output_, config))});
    // An instruction goes over one block of the result, so it should have many pixels.
    const int64_t pixels = std::min<int64_t>(output_.shape().height * output_.shape().width, 16);
    const int64_t widest = std::max<int64_t>(room / pixels, 1);

    for (const Slice& blocks : cut({0, output_.blocks()}, even_size(output_.blocks(), widest))) {
      const std::vector<Piece> pieces =
          pieces_of(terms_of(blocks), widest, slots[Role::weights].entries_each);
      int64_t entries_each = blocks.count;
      for (const Piece& piece : pieces) entries_each = std::max(entries_each, piece.inputs.count);
      output_.for_each_tile(blocks, blocks.count, tile_pixels(output_, room / entries_each),
                            [&](const Tile& tile) { add_task(tile, pieces); });
    }
  }

 private:
  void add_task(const Tile& tile, std::span<const Piece> pieces) {
    builder_.begin_task(tile);
    const Local scale = builder_.load(Role::scales, scale_);
    for (const Piece& piece : pieces) {
      ExtendedStep step{.dst = local_of(sums)};
      step.wgt = builder_.load(Role::weights, weights_of(piece));
      step.src = builder_.load(Role::inputs,
                               input_.part_of({tile.image, tile.rows, tile.columns, piece.inputs}));
      step.loops = {.blocks = 1,
                    .rows = 1,
                    .columns = tile.pixels(),
                    .dst_factors = {0, tile.blocks.count},
                    .src_factors = {0, piece.inputs.count}};
      for (const auto& [block, uops] : piece.uops) {
        step.loops.dst = block;
        builder_.reduce(step, uops);
      }
    }
    builder_.clear_first_sums();
    builder_.rescale_last_sums(scale, /*per_block=*/false);
    builder_.store(local_of(sums), output_.part_of(tile));
  }

  const ArrayPart& weights_of(const Piece& piece) {
    const auto [known, is_new] = weights_.try_emplace(piece.matrices);
    if (is_new) {
      if (!array_) array_ = builder_.add_constants("lanes", MemoryType::wgt);
      const auto [part, bytes] = builder_.extend(*array_, std::ssize(piece.matrices));
      for (auto next = bytes.begin(); const LaneMatrix& matrix : piece.matrices) {
        next = std::ranges::copy(matrix, next).out;
      }
      known->second = part;
    }
    return known->second;
  }

  TaskBuilder& builder_;
  TensorLayout input_;
  TensorLayout output_;
  ArrayPart scale_;
  std::optional<ArrayId> array_;
  std::map<std::vector<LaneMatrix>, ArrayPart> weights_;
};

/// Lets a lane of a tile's block take one of the input's channels.
void link_lane(LaneTerms& terms, int64_t lane, int64_t channel, int64_t block) {
  LaneMatrix& matrix = terms[{channel / block, lane / block}];
  matrix.resize(block * block);
  matrix[lane % block * block + channel % block] = 1;
}

}  // namespace

void tile_selection(TaskBuilder& builder, const Selection& selection, const TensorLayout& input,
                    const TensorLayout& output) {
  const int64_t block = builder.config().block();
  LaneSums(builder, unit_scale(), input, output).run([&](Slice blocks) {
    const Slice channels =
        Slice{blocks.first * block, blocks.count * block}.within({0, output.shape().channels});
    LaneTerms terms;
    for (int64_t lane = 0; lane < channels.count; ++lane) {
      const int64_t source = selection.sources[channels.first + lane];
      if (source != Selection::unused) link_lane(terms, lane, source, block);
    }
    return terms;
  });
}

void tile_channel_mean(TaskBuilder& builder, const ChannelMean& mean, const TensorLayout& input,
                       const TensorLayout& output) {
  const int64_t channels = input.shape().channels;
  const Averaging averaging(mean.pool, {channels, channels});
  const ChannelScale scale =
      channel_scale({.multiplier = averaging.multiplier, .bias = averaging.offset},
                    averaging.zero_point, mean.pool.clamp);
  LaneSums(builder, scale, input, output).run([&](Slice /*the only block*/) {
    LaneTerms terms;
    for (int64_t channel = 0; channel < channels; ++channel) {
      link_lane(terms, 0, channel, builder.config().block());
    }
    return terms;
  });
}

}  // namespace vtakit::compiler
