#pragma once

#include "output_stage/lane_program.hpp"
#include "tile/task_builder.hpp"

namespace vtakit::compiler {

/// What a lane program needs of ACC: its constants, and a tile for each register. The one that is
/// stored may have two slots, so that one tile can be stored while the next is computed.
struct AccumulatorBudget {
  AccumulatorBudget(const LaneProgram& program, const Config& config);

  int64_t constant_entries(int64_t blocks) const {
    return resident_constants * (per_channel ? blocks : 1);
  }
  int64_t entries(int64_t blocks, int64_t pixels, int64_t out_slots) const {
    return constant_entries(blocks) + (registers + out_slots - 1) * blocks * pixels;
  }
  /// The most pixels that a tile of `blocks` channel blocks can have; may be 0.
  int64_t max_pixels(int64_t blocks, int64_t out_slots) const {
    return std::max<int64_t>(depth - constant_entries(blocks), 0) /
           ((registers + out_slots - 1) * blocks);
  }
  int64_t most_blocks() const { return scale_per_block ? std::min(scale_depth, depth) : depth; }
  /// The same as slots, for tiles no larger than the tiling's.
  PerRole<Slots> slots(const Tiling& tiling) const;

  auto operator<=>(const AccumulatorBudget&) const = default;

  int64_t depth;
  int64_t registers;
  Register stored;
  /// In a small buffer the constants take turns, this many at a time.
  int64_t resident_constants;
  /// Whether any constant differs between channels.
  bool per_channel;
  /// The entries of SCALE, if the program uses the output stage; and whether each block takes one.
  int64_t scale_depth;
  bool scale_per_block;
};

/// The SCALE entries for `blocks` channel blocks, from a scale for each channel or one for all.
Bytes pack_scales(std::span<const ChannelScale> scales, int64_t blocks, const Config& config);

/// An entry for each, with all its channels alike.
ArrayPart add_scales(TaskBuilder& builder, std::span<const ChannelScale> scales);

/// The end of each task of a layer: the output stage, or else its lane program as one ALU pass over
/// the tile for each step; and the store.
class Epilogue {
 public:
  /// The layer's output has `all_blocks` channel blocks.
  Epilogue(TaskBuilder& builder, const LaneProgram& program, int64_t all_blocks);

  const AccumulatorBudget& budget() const { return budget_; }

  /// Begins a task. The caller then fills the program's input registers.
  void begin_task(const Tile& tile);
  void clear(Register reg);
  void end_task(const TensorLayout& output);

 private:
  ArrayId add_array() const;
  void load_scales();
  void load_constants(int64_t turn);
  LoopNest loops_over_tile() const;
  void apply(const LaneProgram::Apply& step);

  TaskBuilder& builder_;
  const LaneProgram& program_;
  AccumulatorBudget budget_;
  /// Of the constants, or of the scales.
  int64_t array_blocks_;
  ArrayId array_;

  Tile tile_;
  /// Which of the constants the task has loaded last, and where.
  int64_t turn_ = 0;
  Local constants_;
  std::optional<Local> scales_;
};

}  // namespace vtakit::compiler
