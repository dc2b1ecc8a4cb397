#pragma once

#include <span>

#include "output_stage/lane_program.hpp"
#include "tile/task.hpp"
#include "uop_lists.hpp"
#include "vtakit/isa/config.hpp"

namespace vtakit::compiler {

inline constexpr Uop blank_uop{.dst = 1};

constexpr Local local_of(Register reg) {
  return {all_roles.at(static_cast<std::size_t>(Role::register0) + static_cast<std::size_t>(reg))};
}

/// What a layer writes its tasks with. Each call adds to the launch's last layer, group or task.
class TaskBuilder {
 public:
  TaskBuilder(TiledLaunch& launch, const Config& config) : launch_(launch), config_(config) {}

  const Config& config() const { return config_; }

  /// An array of the layer's, named after it and `what`.
  ArrayId add_constants(std::string_view what, MemoryType type,
                        std::span<const uint8_t> contents = {});
  struct NewElements {
    ArrayPart part;
    /// Zeros, which can be filled until the array grows again.
    std::span<uint8_t> bytes;
  };
  NewElements extend(ArrayId constants, int64_t elements);
  /// Spares an array from moving until it has so many bytes.
  void reserve(ArrayId constants, int64_t bytes) { launch_[constants].constants.reserve(bytes); }

  /// For every byte that the output stage makes from now on.
  void set_table(const std::optional<Lookup>& table);
  void begin_group(PerRole<Slots> slots);
  void begin_task(const Tile& tile);
  void begin_epilogue();

  /// Into a new local of a read-only role. A tensor's part may be whole entries of WGT or SCALE.
  Local load(Role role, const ArrayPart& part);
  void load(Local to, MemoryType type, const ArrayPart& part);
  void clear(const LoopNest& loops, Local dst);
  /// The uops must commute, since a long list of them is split.
  void gemm(const Gemm& loops, std::span<const Uop> uops, Local dst, Local src, Local wgt,
            const Remark& remark = {});
  /// `src` is left out with an immediate.
  void alu(const Alu& loops, std::span<const Uop> uops, Local dst, std::optional<Local> src = {},
           const Remark& remark = {});
  /// The terms of a MATRIX commute, so a list that is too long for its fields is split. Such a
  /// step gets its result from `rescale_last_sums`.
  void reduce(ExtendedStep step, std::span<const Uop> uops);
  /// For a task whose REDUCEs share out its tile, each part being known by its first entry: the
  /// first REDUCE of a part clears it.
  void clear_first_sums();
  /// Likewise, the last one of a part sends it through the output stage.
  void rescale_last_sums(Local scales, bool per_block);
  void store(Local from, const ArrayPart& part);

 private:
  TileTask& task() { return launch_.layers.back().groups.back().tasks.back(); }
  UopListId intern(std::span<const Uop> uops);
  void add_reduce(ExtendedStep step, std::span<const Uop> uops);
  void give_bytes(ExtendedStep& step) const;
  void add_instruction(const Step& step);

  TiledLaunch& launch_;
  const Config& config_;
  PerUopList<UopListId> known_lists_;
  std::optional<ArrayId> table_;
  PerRole<int32_t> task_locals_{};
  /// So far, for refusing a launch before it fills the host's memory.
  int64_t constant_bytes_ = 0;
  int64_t least_instructions_ = 0;
};

}  // namespace vtakit::compiler
