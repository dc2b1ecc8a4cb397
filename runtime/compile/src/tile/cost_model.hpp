#pragma once

// Estimates a tiling's cycles from counts alone, so that the planner can try thousands.
//
// A layer is *places* (rectangles of output pixels) times *filter groups* tiles, and a tile is some
// *chunks* (sliding_window.hpp). For each chunk the load module *loads* inputs and weights, unless
// they are still resident, and compute *gathers* them into the sums. After a tile's last chunk
// compute *finishes* it, with the edges and the output stage, and the store module stores it. With
// two slots or more these overlap, and a tile takes as long as its slowest module:
//
//   tile  = max(chunks * gather + finish, chunks * load, store)
//   layer = first load + tiles * tile + last store
//
// Take 4 tiles of 2 chunks, with load = 300, gather = 500, finish = 200 and store = 150:
//
//   load     LLL LLL     LLL   LLL ...
//   compute      GGGGG GGGGG FF GGGGG GGGGG FF ...
//   store                       S              S ...
//
// That is 300 + 4 * 1200 + 150 = 5250 cycles. With one slot a load cannot overlap a gather, and a
// tile takes 2 * 500 + 300 + max(200, 300) = 1600. The rest of the model works out those four times
// from the machine's timing, and corrects for smaller tiles at the far ends, for chunks that skip
// taps, and for loading uops.
//
// A slow memory (memory_timing.hpp) stretches each transfer. Loads and stores also share it, so a
// tile lasts at least as long as the memory *serves* them both. It serves each in proportion to
// what that has pending, so a store of long rows starves a load of short ones.

#include "tile/epilogue.hpp"
#include "tile/memory_box.hpp"
#include "tile/workload.hpp"
#include "vtakit/isa/memory_timing.hpp"
#include "vtakit/runtime/tiling.hpp"

namespace vtakit::compiler {

/// About as many uops as can load before a layer's first inputs are there.
inline constexpr int64_t early_uops = 2048;

/// All that a tiling's cost has to do with the layer's output stage.
struct StageCost {
  StageCost(const LaneProgram& output_stage, const Config& config);
  auto operator<=>(const StageCost&) const = default;

  AccumulatorBudget budget;
  /// For each entry.
  int64_t cycles;
  int64_t passes;
  int64_t constants;
  int64_t stores;
};

/// What a tiling of one layer needs of the buffers, and about how long it takes.
class CostModel {
 public:
  CostModel(const Workload& work, const StageCost& stage, const Config& config);

  /// What follows from the size of a tile's group of filters.
  struct FilterGroups {
    int64_t count;
    /// The most input blocks that one reads.
    int64_t reach;
  };
  FilterGroups filter_groups(int64_t output_blocks) const;

  int64_t output_blocks() const { return output_blocks_; }
  const AccumulatorBudget& budget() const { return stage_.budget; }

  /// Of one chunk. Without weights, the second is still the length of its list of uops.
  int64_t input_entries(const Tiling& t) const;
  int64_t weight_entries(const Tiling& t) const;
  /// For a window that slides: how far apart the inputs lie that one list of uops brings.
  int64_t uop_span(const Tiling& t) const;

  // What does not depend on the slots of INP and WGT is found in three steps, since most tilings
  // drop out before the last.

  /// The transfers and the gathering, which do not depend on the order of the loops either.
  struct TileParts {
    FilterGroups groups;
    int64_t places;
    /// Of one tile.
    int64_t chunks;
    MemoryBox input;
    MemoryBox output;
    /// Tiles and chunks at the far ends are smaller: an average one's share of a whole one.
    double pixel_fill;
    double filter_fill;
    double chunk_fill;
    /// Cycles to move a whole chunk or tile, and an average one.
    double first_inputs;
    double first_weights;
    double inputs;
    double weights;
    double store;
    /// Of the whole layer.
    double gathering;
    /// The instructions that gather, and those that move inputs and results.
    double gathers;
    double transfers;
  };

  /// With clearing, the edges and the output stage, all for the whole layer.
  struct ComputeParts : TileParts {
    double finishing;
    /// The loads that compute does for them, and the cycles for which the memory serves those.
    double own_loads;
    double own_loads_served;

    /// No choice of slots takes fewer.
    double least_cycles() const {
      return first_inputs + first_weights + gathering + finishing + store;
    }
  };

  /// With the cycles for which the memory serves each transfer.
  struct Parts : ComputeParts {
    double inputs_served;
    double weights_served;
    double store_served;
    /// The store's share of the memory while inputs load beside it.
    double store_share;
    /// Of the whole layer.
    double instructions_served;
  };

  TileParts tile_parts(const Tiling& t, const FilterGroups& groups) const;
  ComputeParts with_finishing(const Tiling& t, const TileParts& tile) const;
  Parts with_serving(const Tiling& t, const ComputeParts& computing) const;
  /// The slots with which nothing is loaded twice; 0 for inputs that no two tiles share.
  int64_t slots_for_resident_inputs(const Tiling& t, const Parts& parts) const;
  int64_t slots_for_resident_weights(const Tiling& t, const Parts& parts) const;
  /// If its transfers alone take `to_beat` or more, the result is only known to be no less.
  double cycles(const Tiling& t, const Parts& parts, double to_beat) const;

 private:
  /// One axis of the window.
  struct Axis {
    explicit Axis(const WindowAxis& moves);

    /// Pairs of an output and a tap that lie inside the image.
    double valid_taps() const { return valid_taps_before.back(); }
    /// Their share in the lighter of the two outermost chunks, over the mean share.
    double lightest_share(int64_t taps) const;

    const WindowAxis& window;
    std::vector<double> valid_taps_before{0};
    /// Taps that some output has outside.
    int64_t cut_taps = 0;
    /// Outputs that have all taps inside.
    int64_t whole_outputs = 0;
  };

  int64_t places(const Tiling& t) const;
  int64_t chunks(const Tiling& t, const FilterGroups& groups) const;
  /// The cycles for which the memory serves one row, or all of a box.
  double served_cycles(double beats) const;
  double served_cycles(MemoryType type, const MemoryBox& box) const;
  /// The same for as much of it as a module may have pending.
  double pending_cycles(MemoryType type, const MemoryBox& box) const;
  double transfer_cycles(MemoryType type, const MemoryBox& box) const;
  MemoryBox input_box(const Tiling& t) const;
  MemoryBox output_box(const Tiling& t) const;
  /// The sum for a chunk's weights and its share of the tile's scales.
  double over_weights(const Tiling& t, const TileParts& parts, const auto& cycles_of) const;
  /// For a window that slides.
  int64_t runs_in_a_row(const Tiling& t) const;
  /// These two are of the whole layer.
  double gather_steps(const Tiling& t) const;
  double gather_instructions(const Tiling& t, const FilterGroups& groups) const;
  double uop_load_cycles(const Tiling& t, const Parts& parts, double wait) const;

  const Workload& work_;
  const Config& config_;
  StageCost stage_;
  Axis rows_;
  Axis columns_;
  int64_t output_blocks_;
  int64_t input_blocks_;
  /// The most input blocks that one output block reads, and their sum over all.
  int64_t widest_ = 0;
  int64_t pairs_ = 0;
  /// The most output blocks that read one input block.
  int64_t fan_out_ = 0;
  double bus_bytes_;
  /// In beats.
  double longest_burst_;
  double latency_;
  MemoryTiming memory_;
  /// The cycles for each beat of a long row: 1, unless the memory is slower than the bus.
  double beat_cycles_;
};

}  // namespace vtakit::compiler
