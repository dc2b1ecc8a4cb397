#include "tile/lane_passes.hpp"

#include <map>
#include <set>
#include <utility>

#include "tile/constant_weights.hpp"
#include "tile/epilogue.hpp"
#include "tile/tile_size.hpp"

namespace vtakit::compiler {
namespace {

int64_t taps_for(const ReducePass& pass) {
  const auto fits = [](int32_t weight) { return std::in_range<int8_t>(weight); };
  return std::ranges::all_of(pass.weights, fits) ? 1 : 2;
}

/// Entries of WGT or SCALE: one for each block of the layer, or one for all.
struct PassConstants {
  ArrayPart part_for(const Tile& tile) const {
    if (!per_block) return all;
    return {all.array, {.first_element = tile.blocks.first, .run_length = tile.blocks.count}};
  }

  ArrayPart all;
  bool per_block = false;
  /// Among `all`, which several passes may share.
  int64_t entry = 0;
};

class PassWriter {
 public:
  PassWriter(TaskBuilder& builder, std::span<const LanePass> passes, int64_t blocks)
      : builder_(builder), passes_(passes), blocks_(blocks) {
    std::vector<ChannelScale> uniform_scales;
    for (const LanePass& each : passes) {
      const auto* pass = std::get_if<ReducePass>(&each);
      if (pass == nullptr) continue;
      if (!pass->weights.empty() && !weights_.contains(pass->weights)) {
        weights_[pass->weights] = pack_weights(*pass);
      }
      if (pass->scales.size() > 1) {
        const Bytes entries = pack_scales(pass->scales, blocks, config());
        scales_[pass] = {{builder.add_constants("scales", MemoryType::scale, entries)}, true};
      } else if (!pass->scales.empty()) {
        scales_[pass].entry = std::ssize(uniform_scales);
        uniform_scales.push_back(pass->scales.front());
      }
    }
    // One load brings them all.
    const ArrayPart shared = add_scales(builder, uniform_scales);
    for (auto& [pass, scales] : scales_) {
      if (!scales.per_block) scales.all = shared;
    }
  }

  bool has_constants_per_block() const {
    const auto per_block = [](const auto& entry) { return entry.second.per_block; };
    return std::ranges::any_of(weights_, per_block) || std::ranges::any_of(scales_, per_block);
  }

  void write(const Tile& tile) {
    std::set<Register> begun;
    for (const LanePass& each : passes_) {
      std::visit(Overloaded{[&](const ReducePass& pass) {
                              write(pass, tile, begun.insert(pass.target).second,
                                    &each == &passes_.back());
                            },
                            [&](const AluPass& pass) { write(pass, tile); }},
                 each);
    }
  }

 private:
  const Config& config() const { return builder_.config(); }

  PassConstants pack_weights(const ReducePass& pass) {
    const bool per_block = pass.weights.size() > 1;
    const int64_t taps = taps_for(pass);
    const auto share_of = [&](int64_t entry, int64_t lane, int64_t tap) -> int64_t {
      const int64_t weight =
          pass.weights[std::min(entry * config().block() + lane, std::ssize(pass.weights) - 1)];
      const int64_t second = taps > 1 ? weight / 2 : 0;
      return (tap == 0 ? weight - second : 0) + (tap == 1 ? second : 0);
    };
    return {add_weights(builder_, "factor", per_block ? blocks_ : 1, share_of), per_block};
  }

  void write(const AluPass& pass, const Tile& tile) {
    const LoopNest loops{
        .iter_out = 1, .iter_in = tile.pixels() * tile.blocks.count, .dst = {0, 1}, .src = {0, 1}};
    builder_.alu({loops, pass.op}, std::array{Uop{}}, local_of(sums), local_of(pass.operand));
  }

  void write(const ReducePass& pass, const Tile& tile, bool is_first, bool is_last) {
    ExtendedStep step{.dst = local_of(pass.target)};
    Reduce& loops = step.loops;
    loops = {.kind = pass.kind,
             .clear = is_first,
             .wide = pass.wide,
             .blocks = tile.blocks.count,
             .rows = tile.rows.count,
             .columns = tile.columns.count,
             .dst_factors = {tile.columns.count * tile.blocks.count, tile.blocks.count},
             .zero_point = pass.zero_point};
    if (!pass.scales.empty()) {
      const PassConstants& scales = scales_.at(&pass);
      step.scale = builder_.load(Role::scales, scales.part_for(tile));
      loops.scale = scales.entry;
      loops.scale_per_block = scales.per_block;
      loops.result = is_last ? Reduce::Result::byte : Reduce::Result::scaled;
    }
    if (!pass.weights.empty()) {
      const PassConstants& weights = weights_.at(pass.weights);
      step.wgt = builder_.load(Role::weights, weights.part_for(tile));
      loops.wgt_block = weights.per_block ? 1 : 0;
      loops.lead = taps_for(pass) - 1;
    }
    const int64_t entries = tile.pixels() * tile.blocks.count;
    bool is_broadcast = false;
    if (pass.input) {
      const auto [part, pixels, has_each_block] = pass.input->distinct_part_of(tile);
      step.src = builder_.load(Role::inputs, part);
      loops.src_factors = pixels;
      loops.src_per_block = has_each_block;
      is_broadcast = part.box.elements() < entries;
    }
    if (!is_broadcast && !loops.scale_per_block && loops.wgt_block == 0) in_one_run(loops, entries);
    if (pass.kind == Reduce::Kind::maximum) loops.taps = 1;
    if (pass.kind == Reduce::Kind::maximum && pass.input) beside_a_zero(loops);
    builder_.reduce(step, std::vector(loops.lead + 1, pass.input ? Uop{} : blank_uop));
  }

  static void in_one_run(Reduce& loops, int64_t entries) {
    loops.blocks = loops.rows = 1;
    loops.columns = entries;
    loops.dst_factors = loops.src_factors = {0, 1};
  }

  /// A row begins with zeros in the window, so each entry gets a row of its own.
  static void beside_a_zero(Reduce& loops) {
    std::swap(loops.rows, loops.columns);
    loops.dst_factors = loops.src_factors = {1, 0};
    loops.taps = 2;
  }

  TaskBuilder& builder_;
  std::span<const LanePass> passes_;
  int64_t blocks_;
  std::map<std::vector<int32_t>, PassConstants> weights_;
  std::map<const ReducePass*, PassConstants> scales_;
};

PerRole<Slots> slots_for(std::span<const LanePass> passes, const Config& config) {
  PerRole<Slots> slots{};
  for (const Role role : {Role::inputs, Role::weights, Role::scales}) {
    slots[role] = slots_in(transferable(buffer_of(role), config), 4);
  }
  int64_t acc = transferable(MemoryType::acc, config);
  std::optional<Register> temporary;
  for (const LanePass& pass : passes) {
    const auto* alu = std::get_if<AluPass>(&pass);
    if (alu != nullptr) acc = addressable(MemoryType::acc, config);
    if (alu != nullptr && alu->operand != sums) temporary = alu->operand;
  }
  const int64_t each = acc / (temporary ? 3 : 2);
  slots[Role::register0] = {2, each};
  if (temporary) slots[local_of(*temporary).role] = {1, each};
  return slots;
}

}  // namespace

void tile_passes(TaskBuilder& builder, std::vector<LanePass> passes, TensorLayout output) {
  std::vector tensors{&output};
  for (LanePass& each : passes) {
    auto* pass = std::get_if<ReducePass>(&each);
    if (pass != nullptr && pass->input) tensors.push_back(&*pass->input);
  }
  flatten_together(tensors);

  PassWriter writer(builder, passes, output.blocks());
  const PerRole<Slots> slots = slots_for(passes, builder.config());
  builder.begin_group(slots);
  const int64_t room =
      std::min({slots[Role::inputs].entries_each, slots[Role::register0].entries_each,
                best_tile_entries(output, builder.config())});
  const int64_t most_blocks =
      writer.has_constants_per_block()
          ? std::min(slots[Role::scales].entries_each, slots[Role::weights].entries_each)
          : max_reduce_blocks;
  const int64_t blocks = even_size(output.blocks(), std::min(room, most_blocks));
  for (const Slice& among : cut({0, output.blocks()}, blocks)) {
    output.for_each_tile(among, blocks, tile_pixels(output, room / blocks), [&](const Tile& tile) {
      builder.begin_task(tile);
      writer.write(tile);
      builder.store(local_of(sums), output.part_of(tile));
    });
  }
}

}  // namespace vtakit::compiler
