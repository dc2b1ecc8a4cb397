#include "tile/epilogue.hpp"

#include <algorithm>

#include "reach.hpp"

namespace vtakit::compiler {

AccumulatorBudget::AccumulatorBudget(const LaneProgram& program, const Config& config)
    : depth(program.scales().empty() || program.registers() > 1
                ? addressable(MemoryType::acc, config)
                : transferable(MemoryType::acc, config)),
      registers(program.registers()),
      stored(std::get<LaneProgram::Store>(program.steps().back()).source),
      resident_constants(std::min({std::ssize(program.constants()), depth / 2, depth - registers})),
      per_channel(std::ranges::any_of(
          program.constants(), [](const PerChannel& constant) { return constant.size() > 1; })),
      scale_depth(program.scales().empty() ? 0 : config.depth(MemoryType::scale)),
      scale_per_block(program.scales().size() > 1) {}

PerRole<Slots> AccumulatorBudget::slots(const Tiling& tiling) const {
  PerRole<Slots> slots{};
  if (resident_constants > 0) slots[Role::constants] = {1, constant_entries(tiling.output_blocks)};
  if (scale_depth > 0) {
    const int64_t each = scale_per_block ? tiling.output_blocks : 1;
    slots[Role::scales] = {scale_depth / each, each};
  }
  for (int64_t number = 0; number < registers; ++number) {
    const auto reg = static_cast<Register>(number);
    slots[local_of(reg).role] = {reg == stored ? tiling.out_slots : 1,
                                 tiling.output_blocks * tiling.pixels.area()};
  }
  return slots;
}

Bytes pack_scales(std::span<const ChannelScale> scales, int64_t blocks, const Config& config) {
  Bytes entries(blocks * config.element_bytes(MemoryType::scale));
  for (int64_t channel = 0; channel < blocks * config.block(); ++channel) {
    scales[std::min(channel, std::ssize(scales) - 1)].write(
        &entries[channel * channel_scale_bytes]);
  }
  return entries;
}

ArrayPart add_scales(TaskBuilder& builder, std::span<const ChannelScale> scales) {
  Bytes entries;
  for (const ChannelScale& scale : scales) {
    const Bytes entry = pack_scales({&scale, 1}, 1, builder.config());
    entries.insert(entries.end(), entry.begin(), entry.end());
  }
  return {builder.add_constants("scales", MemoryType::scale, entries),
          {.run_length = std::ssize(scales)}};
}

Epilogue::Epilogue(TaskBuilder& builder, const LaneProgram& program, int64_t all_blocks)
    : builder_(builder),
      program_(program),
      budget_(program, builder.config()),
      array_blocks_(budget_.per_channel || budget_.scale_per_block ? all_blocks : 1),
      array_(add_array()) {}

ArrayId Epilogue::add_array() const {
  const Config& config = builder_.config();
  if (!program_.scales().empty()) {
    return builder_.add_constants("scales", MemoryType::scale,
                                  pack_scales(program_.scales(), array_blocks_, config));
  }
  // [constant][channel block], each element holding its channels once for each batch row.
  std::vector<int32_t> values;
  for (const PerChannel& constant : program_.constants()) {
    for (int64_t block = 0; block < array_blocks_; ++block) {
      for (int64_t lane = 0; lane < config.lanes(); ++lane) {
        const int64_t channel = block * config.block() + lane % config.block();
        values.push_back(
            static_cast<int32_t>(constant[std::min(channel, std::ssize(constant) - 1)]));
      }
    }
  }
  return builder_.add_constants("constants", MemoryType::acc, bytes_of(values));
}

void Epilogue::begin_task(const Tile& tile) {
  tile_ = tile;
  builder_.begin_task(tile);
  // Early, while compute may be waiting for the tile's inputs anyway.
  if (!program_.constants().empty()) load_constants(0);
  if (!program_.scales().empty()) load_scales();
}

void Epilogue::load_scales() {
  const Slice blocks = budget_.scale_per_block ? tile_.blocks : Slice{0, 1};
  scales_ = builder_.load(Role::scales,
                          {array_, {.first_element = blocks.first, .run_length = blocks.count}});
}

void Epilogue::load_constants(int64_t turn) {
  const int64_t first = turn * budget_.resident_constants;
  const int64_t count =
      std::min(budget_.resident_constants, std::ssize(program_.constants()) - first);
  const Slice blocks = budget_.per_channel ? tile_.blocks : Slice{0, 1};
  const MemoryBox box{.first_element = first * array_blocks_ + blocks.first,
                      .middle = {count, array_blocks_},
                      .run_length = blocks.count};
  turn_ = turn;
  constants_ = builder_.load(Role::constants, {array_, box});
}

// Pixels are innermost, so that a channel's constant stays the same entry and costs no cycle.
LoopNest Epilogue::loops_over_tile() const {
  return {
      .iter_out = tile_.blocks.count, .iter_in = tile_.pixels(), .dst = {1, tile_.blocks.count}};
}

void Epilogue::clear(Register reg) { builder_.clear(loops_over_tile(), local_of(reg)); }

void Epilogue::apply(const LaneProgram::Apply& step) {
  Alu alu{loops_over_tile(), step.op};
  Uop uop;
  std::optional<Local> source;
  std::visit(Overloaded{
                 [&](Register reg) {
                   source = local_of(reg);
                   alu.src = alu.dst;
                 },
                 [&](int16_t immediate) {
                   alu.use_imm = true;
                   alu.imm = immediate;
                 },
                 [&](LaneProgram::ConstantIndex constant) {
                   const auto [turn, place] = std::div(constant.index, budget_.resident_constants);
                   if (turn != turn_) load_constants(turn);
                   source = constants_;
                   uop.src =
                       static_cast<int32_t>(place * (budget_.per_channel ? tile_.blocks.count : 1));
                   alu.src.outer = budget_.per_channel ? 1 : 0;
                 },
             },
             step.operand);
  builder_.alu(alu, {&uop, 1}, local_of(step.target), source, {step.name});
}

void Epilogue::end_task(const TensorLayout& output) {
  scales_ ? builder_.rescale_last_sums(*scales_, budget_.scale_per_block)
          : builder_.begin_epilogue();
  for (const LaneProgram::Step& step : program_.steps()) {
    std::visit(Overloaded{
                   [&](const LaneProgram::Clear& each) { clear(each.target); },
                   [&](const LaneProgram::Apply& each) { apply(each); },
                   [&](const LaneProgram::Store& each) {
                     builder_.store(local_of(each.source), output.part_of(tile_, each.plane));
                   },
               },
               step);
  }
}

}  // namespace vtakit::compiler
