// ADD, MUL and lone tables on vtax. Both inputs go through INP, so they load while the tile before
// is computed, and the two or three steps of an entry take less time than its four beats on a
// 64-bit bus.

#include <cmath>

#include "arithmetic/exact_product.hpp"
#include "arithmetic/exact_sum.hpp"
#include "output_stage/rescale.hpp"
#include "tile/layers.hpp"
#include "tile/reach.hpp"
#include "tile/reduce_writer.hpp"

namespace vtakit::compiler {
namespace {

/// One REDUCE over a whole tile, with one term for each entry.
struct Pass {
  /// Its kind, flags and zero point, and which of the scales it takes.
  Reduce reduce;
  /// Without an input, the term is 0.
  const TensorLayout* input = nullptr;
  int8_t weight = 1;
};

Pass pass_over(const TensorLayout& input, const Quantization& from, int8_t weight,
               Reduce::Kind kind = Reduce::Kind::window) {
  Pass pass{.input = &input, .weight = weight};
  pass.reduce.kind = kind;
  pass.reduce.zero_point = from.zero_point;
  return pass;
}

/// Each tile costs the latency of its loads, and the last one's steps and store overlap nothing.
/// The sum of the two is least where they are equal.
int64_t best_tile_entries(const TensorLayout& output, const Config& config) {
  const auto& [batch, height, width, channels] = output.shape();
  const auto entries = static_cast<double>(output.images() * height * width * output.blocks());
  const auto for_each_tile = static_cast<double>(2 * config.timing().transfer_overhead());
  const auto for_each_entry = static_cast<double>(2 + ceil_div(config.lanes(), config.bus_bytes()));
  return std::llround(std::sqrt(entries * for_each_tile / for_each_entry));
}

void tile_passes(TaskBuilder& builder, std::span<const Pass> passes,
                 std::span<const ChannelScale> scales, const TensorLayout& output) {
  const Config& config = builder.config();
  Bytes entries;
  for (const ChannelScale& scale : scales) {
    const Bytes entry = pack_scales({&scale, 1}, 1, config);
    entries.insert(entries.end(), entry.begin(), entry.end());
  }
  const ArrayPart all_scales{builder.add_constants("scales", MemoryType::scale, entries),
                             {.run_length = std::ssize(scales)}};
  std::map<int8_t, ArrayPart> weights;
  for (const Pass& pass : passes) {
    if (pass.input == nullptr || weights.contains(pass.weight)) continue;
    weights[pass.weight] = add_window_weights(builder, "factor", {&pass.weight, 1});
  }

  const auto slots_in = [&](MemoryType buffer, int64_t wanted) {
    const int64_t count = std::min(wanted, config.depth(buffer));
    return Slots{count, transferable(buffer, config) / count};
  };
  PerRole<Slots> slots{};
  slots[Role::inputs] = slots_in(MemoryType::inp, 4);
  slots[Role::weights] = slots_in(MemoryType::wgt, 4);
  slots[Role::scales] = slots_in(MemoryType::scale, 4);
  slots[Role::register0] = slots_in(MemoryType::acc, 2);
  builder.begin_group(slots);

  const int64_t room =
      std::min({slots[Role::inputs].entries_each, slots[Role::register0].entries_each,
                best_tile_entries(output, config)});
  const int64_t blocks = even_size(output.blocks(), room);
  const int64_t columns = even_size(output.shape().width, room / blocks);
  const int64_t rows = even_size(output.shape().height, room / (blocks * columns));
  output.for_each_tile({0, output.blocks()}, blocks, {rows, columns}, [&](const Tile& tile) {
    builder.begin_task(tile);
    const Local scale = builder.load(Role::scales, all_scales);
    for (const auto& [reduce, input, weight] : passes) {
      ExtendedStep step{.loops = reduce, .dst = local_of(sums)};
      step.loops.blocks = step.loops.rows = 1;
      step.loops.columns = tile.pixels() * tile.blocks.count;
      step.loops.dst_factors = step.loops.src_factors = {0, 1};
      if (reduce.result != Reduce::Result::sum) step.scale = scale;
      if (input != nullptr) {
        step.wgt = builder.load(Role::weights, weights.at(weight));
        step.src = builder.load(Role::inputs, input->part_of(tile));
      }
      builder.reduce(step, std::array{input != nullptr ? Uop{} : blank_uop});
    }
    builder.store(local_of(sums), output.part_of(tile));
  });
}

}  // namespace

// TFLite gives both inputs 20 more bits, and scales them to twice the larger of their scales. For
// the input that has that one, the *coarse* one, this is exactly 19 more bits.
void tile_add_by_reduce(TaskBuilder& builder, const Add& add, TensorLayout a, TensorLayout b,
                        TensorLayout output) {
  flatten_together({&a, &b, &output});
  const ExactSum exact(add);
  const bool b_is_coarse = add.b.scale >= add.a.scale;
  constexpr int8_t with_extra_bits = 1 << (ExactSum::extra_bits - 16);

  Pass fine = pass_over(b_is_coarse ? a : b, b_is_coarse ? add.a : add.b, with_extra_bits);
  fine.reduce.clear = fine.reduce.wide = true;
  fine.reduce.result = Reduce::Result::scaled;
  Pass coarse = pass_over(b_is_coarse ? b : a, b_is_coarse ? add.b : add.a,
                          add.subtracts ? -with_extra_bits / 2 : with_extra_bits / 2);
  coarse.reduce.wide = true;
  coarse.reduce.result = Reduce::Result::byte;
  coarse.reduce.scale = 1;

  ChannelScale to_output = channel_scale({exact.to_output}, add.sum.zero_point, add.clamp);
  // ACC then holds b - a.
  if (add.subtracts && !b_is_coarse) to_output.multiplier = -to_output.multiplier;
  const ChannelScale to_common = channel_scale({exact.to_common(b_is_coarse ? add.a : add.b)});
  tile_passes(builder, std::array{fine, coarse}, std::array{to_common, to_output}, output);
}

void tile_multiply(TaskBuilder& builder, const Multiply& multiply, TensorLayout a, TensorLayout b,
                   TensorLayout output) {
  flatten_together({&a, &b, &output});
  Pass first = pass_over(a, multiply.a, 1);
  first.reduce.clear = true;
  const Pass second = pass_over(b, multiply.b, 1, Reduce::Kind::product);
  Pass rescale;
  rescale.reduce.result = Reduce::Result::byte;
  const ChannelScale scale =
      channel_scale({multiplier_of(multiply)}, multiply.product.zero_point, multiply.clamp);
  tile_passes(builder, std::array{first, second, rescale}, {&scale, 1}, output);
}

void tile_copy(TaskBuilder& builder, TensorLayout input, TensorLayout output) {
  flatten_together({&input, &output});
  Pass copy = pass_over(input, {}, 1);
  copy.reduce.clear = true;
  copy.reduce.result = Reduce::Result::byte;
  tile_passes(builder, {&copy, 1}, std::array{channel_scale({Multiplier::from(1)})}, output);
}

}  // namespace vtakit::compiler
