#include "tile/planner.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "blame.hpp"
#include "memo.hpp"
#include "reach.hpp"
#include "tile/cost_model.hpp"
#include "vtakit/base/range_check.hpp"

namespace vtakit::compiler {
namespace {

/// The estimate cannot tell smaller gains than this from its own error.
constexpr double worthwhile = 0.997;

/// Even sizes up to `limit`, largest first and each well below the one before; or the forced one.
std::vector<int64_t> candidate_sizes(int64_t length, int64_t limit,
                                     std::optional<int64_t> forced = {}) {
  if (forced) return {*forced};
  std::vector<int64_t> sizes;
  for (; limit >= 1; limit = sizes.back() * 3 / 4) sizes.push_back(even_size(length, limit));
  return sizes;
}

class Planner {
 public:
  Planner(const Workload& work, const StageCost& output_stage, const Config& config,
          const ForcedTiling& forced)
      : work_(work),
        rows_(work.axes.rows),
        columns_(work.axes.columns),
        forced_(forced),
        cost_(work, output_stage, config),
        uop_reach_(addressable(MemoryType::inp, config)),
        inp_depth_(config.depth(MemoryType::inp)),
        wgt_depth_(work.weighted ? config.depth(MemoryType::wgt)
                                 : std::min(config.usable_uops(), early_uops)) {}

  PlannedTiling best() && {
    check_smallest();
    const int64_t most_blocks =
        std::min({wgt_depth_, cost_.budget().most_blocks(), most_reduce_blocks()});
    for (const int64_t blocks :
         candidate_sizes(cost_.output_blocks(), most_blocks, forced_.output_blocks)) {
      groups_ = cost_.filter_groups(blocks);
      for (const Extent taps : tap_candidates(wgt_depth_ / blocks)) {
        for (const int64_t inputs :
             candidate_sizes(groups_.reach, inp_depth_, forced_.input_blocks)) {
          const Tiling tiling{.output_blocks = blocks, .input_blocks = inputs, .taps = taps};
          if (cost_.weight_entries(tiling) <= wgt_depth_) try_pixels(tiling);
        }
      }
    }
    return {best_, std::llround(std::min(best_cycles_, 1e18))};
  }

 private:
  bool slides() const { return work_.primitive == Primitive::slide; }
  int64_t most_reduce_blocks() const {
    return work_.primitive == Primitive::gemm ? cost_.output_blocks() : max_reduce_blocks;
  }

  /// What is forced, and the least of all else. If that does not fit, nothing does.
  void check_smallest() {
    const Tiling t{forced_.pixels.value_or(Extent{}),
                   forced_.output_blocks.value_or(1),
                   forced_.input_blocks.value_or(1),
                   forced_.taps.value_or(Extent{1, slides() ? columns_.taps : 1}),
                   forced_.outer.value_or(LoopOrder::filters),
                   forced_.inp_slots.value_or(1),
                   forced_.wgt_slots.value_or(1),
                   forced_.out_slots.value_or(1)};
    try {
      check_range("the height of pixels", t.pixels.height, 1, rows_.outputs);
      check_range("the width of pixels", t.pixels.width, 1, columns_.outputs);
      check_range("filters, in blocks,", t.output_blocks, 1,
                  std::min(cost_.output_blocks(), most_reduce_blocks()));
      check_range("channels, in blocks,", t.input_blocks, 1,
                  cost_.filter_groups(forced_.output_blocks.value_or(cost_.output_blocks())).reach);
      check_range("the height of taps", t.taps.height, 1, rows_.taps);
      check_range("the width of taps", t.taps.width, 1, columns_.taps);
      check_range("inp", t.inp_slots, 1, max_slots);
      check_range("wgt", t.wgt_slots, 1, max_slots);
      check_range("out", t.out_slots, 1, 2);
      for (const auto& [buffer, needed, depth] : needs_of(t)) {
        if (needed > depth) {
          throw InputError(
              fmt::format("it needs {} entries of {}, which has {}", needed, buffer, depth));
        }
      }
    } catch (const InputError& error) {
      if (forced_ == ForcedTiling{}) throw InternalError(error.what());
      throw ForcedTilingError(fmt::format("the forced tiling: {}", error.what()));
    }
    groups_ = cost_.filter_groups(t.output_blocks);
    consider(t, cost_.with_serving(t, cost_.with_finishing(t, cost_.tile_parts(t, groups_))));
  }

  struct Need {
    const char* buffer;
    int64_t entries;
    int64_t depth;
  };

  std::array<Need, 7> needs_of(const Tiling& t) const {
    return {{{"ACC", cost_.budget().entries(t.output_blocks, t.pixels.area(), t.out_slots),
              cost_.budget().depth},
             {"INP", cost_.input_entries(t) * t.inp_slots, inp_depth_},
             {"WGT", cost_.weight_entries(t) * (work_.weighted ? t.wgt_slots : 1), wgt_depth_},
             {"SCALE", cost_.budget().scale_per_block ? t.output_blocks : 0,
              cost_.budget().scale_depth},
             {"a uop's reach in INP", cost_.uop_span(t), uop_reach_},
             {"one LOAD of INP", cost_.input_entries(t), max_transfer_size},
             {"one LOAD of WGT", cost_.weight_entries(t), max_transfer_size}}};
  }

  /// Whole rows of the kernel, or parts of one.
  std::vector<Extent> tap_candidates(int64_t most) const {
    if (forced_.taps) return {*forced_.taps};
    std::vector<Extent> candidates;
    for (const int64_t rows : candidate_sizes(rows_.taps, slides() ? most : most / columns_.taps)) {
      candidates.push_back({rows, columns_.taps});
    }
    if (slides()) return candidates;
    for (const int64_t columns :
         candidate_sizes(columns_.taps, std::min(most, columns_.taps - 1))) {
      candidates.push_back({1, columns});
    }
    return candidates;
  }

  /// The most output rows that `tiling` can have with so many slots for inputs and outputs; may be
  /// 0.
  int64_t most_rows(const Tiling& t, int64_t inp_slots, int64_t out_slots) const {
    const int64_t limit =
        std::min(rows_.outputs,
                 cost_.budget().max_pixels(t.output_blocks, forced_.out_slots.value_or(out_slots)) /
                     t.pixels.width);
    const int64_t room = inp_depth_ / forced_.inp_slots.value_or(inp_slots) / t.input_blocks /
                         columns_.input_count(t.pixels.width, t.taps.width);
    if (limit == 0 || rows_.input_count(limit, t.taps.height) <= room) return limit;
    const int64_t spare =
        (room - 1) * rows_.input_step(2, t.taps.height) - (t.taps.height - 1) * rows_.dilation;
    return spare >= 0 ? std::min(limit, 1 + spare / rows_.stride) : int64_t{t.taps.height <= room};
  }

  void try_pixels(Tiling tiling) {
    if (forced_.pixels) {
      tiling.pixels = *forced_.pixels;
      return try_orders(tiling);
    }
    // Much smaller tiles than fit only add instructions, but a REDUCE's tile takes few.
    const bool by_gemm = work_.primitive == Primitive::gemm;
    const std::size_t widths_to_try = by_gemm || rows_.outputs > 1 ? 5 : 16;
    std::size_t tried = 0;
    for (const int64_t width :
         candidate_sizes(columns_.outputs, cost_.budget().max_pixels(tiling.output_blocks, 1))) {
      tiling.pixels.width = width;
      const int64_t most = most_rows(tiling, 2, 2);
      // Somewhat smaller ones can be better, since the first load and last store overlap nothing.
      int64_t previous = 0;
      for (const int64_t limit : {most_rows(tiling, 1, 1), most_rows(tiling, 1, 2), most, most / 2,
                                  most / 4, by_gemm ? 0 : most / 8, by_gemm ? 0 : most / 16}) {
        if (limit == 0) continue;
        tiling.pixels.height = even_size(rows_.outputs, limit);
        if (std::exchange(previous, tiling.pixels.height) != tiling.pixels.height) {
          try_orders(tiling);
        }
      }
      if (most > 0 && ++tried == widths_to_try) break;
    }
  }

  void try_orders(Tiling t) {
    t.out_slots = forced_.out_slots.value_or(
        cost_.budget().max_pixels(t.output_blocks, 2) >= t.pixels.area() ? 2 : 1);
    const CostModel::TileParts tile = cost_.tile_parts(t, groups_);
    for (const LoopOrder outer : {LoopOrder::filters, LoopOrder::pixels}) {
      if (forced_.outer ? outer != *forced_.outer
                        : outer == LoopOrder::pixels && groups_.count == 1)
        continue;
      t.outer = outer;
      const CostModel::ComputeParts computing = cost_.with_finishing(t, tile);
      if (computing.least_cycles() < worthwhile * best_cycles_) {
        try_slots(t, cost_.with_serving(t, computing));
      }
    }
  }

  /// Enough slots keep chunks resident, four even out the loads, and two need the fewest uops.
  void try_slots(Tiling t, const CostModel::Parts& parts) {
    const auto choices = [](std::optional<int64_t> forced, int64_t resident,
                            int64_t room) -> std::array<int64_t, 3> {
      if (forced) return {*forced};
      return {std::min<int64_t>(room, 2),
              room > 2 && resident != 4 ? std::min<int64_t>(room, 4) : 0,
              resident > 2 && resident <= std::min(room, max_slots) ? resident : 0};
    };
    for (const int64_t inp : choices(forced_.inp_slots, cost_.slots_for_resident_inputs(t, parts),
                                     inp_depth_ / cost_.input_entries(t))) {
      for (const int64_t wgt :
           choices(forced_.wgt_slots, cost_.slots_for_resident_weights(t, parts),
                   wgt_depth_ / cost_.weight_entries(t))) {
        t.inp_slots = inp;
        t.wgt_slots = wgt;
        if (inp > 0 && wgt > 0) consider(t, parts);
      }
    }
  }

  void consider(Tiling t, const CostModel::Parts& parts) {
    // A pool's two weight entries.
    if (!work_.weighted) t.wgt_slots = 2;
    if (std::ranges::any_of(needs_of(t),
                            [](const Need& need) { return need.entries > need.depth; }))
      return;
    if (const double cycles = cost_.cycles(t, parts, best_cycles_); cycles < best_cycles_) {
      best_cycles_ = cycles;
      best_ = t;
    }
  }

  const Workload& work_;
  const WindowAxis& rows_;
  const WindowAxis& columns_;
  const ForcedTiling& forced_;
  CostModel cost_;
  int64_t uop_reach_;
  int64_t inp_depth_;
  /// Without weights, this only keeps the lists of uops short.
  int64_t wgt_depth_;

  /// For the tilings being tried.
  CostModel::FilterGroups groups_{};
  Tiling best_;
  double best_cycles_ = std::numeric_limits<double>::infinity();
};

}  // namespace

PlannedTiling plan_tiling(const Workload& work, const LaneProgram& output_stage,
                          const Config& config, const ForcedTiling& forced) {
  const StageCost stage(output_stage, config);
  const auto plan = [&] { return Planner(work, stage, config, forced).best(); };
  if (forced != ForcedTiling{}) return plan();
  constexpr int64_t most_layers = 1 << 10;
  thread_local Memo<std::tuple<Workload, StageCost, std::string>, PlannedTiling> known(most_layers);
  return known.get({work, stage, config.to_json()}, 1, plan);
}

}  // namespace vtakit::compiler
