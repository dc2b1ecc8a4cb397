#include "tile/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "vtakit/isa/encoding.hpp"
#include "vtakit/isa/extended_timing.hpp"

namespace vtakit::compiler {
namespace {

/// A busy load module has its limit of beats on their way, and a last burst of about this many.
/// Compute's own loads wait behind them all.
constexpr double last_burst_beats = 44;
/// Between tilings that take equally long, the one with fewer and longer bursts is better.
constexpr double bus_cycle_weight = 0.01;
constexpr double run_weight = 0.04;
/// On vtax an instruction costs so little that many tilings tie. The shorter program is better.
constexpr double instruction_weight = 12;

double real(int64_t count) { return static_cast<double>(count); }

/// One tile's chunks, and what follows them.
struct TileTimes {
  double chunks;
  double gather;
  /// Of the chunk with the fewest taps inside the image.
  double shortest_gather;
  double finish;

  double cycles(double load, int64_t slots) const {
    if (slots == 1) return chunks * gather + (chunks - 1) * load + std::max(finish, load);
    // With two slots, a short chunk may end before the next has loaded.
    const double starved =
        slots == 2 ? std::max(std::min(load, gather) - shortest_gather, 0.0) / 2 : 0;
    // While a tile is being finished, loads can run ahead only until the slots are full.
    const double held_up =
        chunks > real(slots) ? std::max(finish + gather - real(slots) * load, 0.0) : 0;
    return chunks * starved + std::max(chunks * gather + finish, chunks * load + held_up);
  }
};

}  // namespace

CostModel::Axis::Axis(const WindowAxis& moves) : window(moves) {
  Slice whole{0, window.outputs};
  for (int64_t tap = 0; tap < window.taps; ++tap) {
    const Slice inside = window.outputs_inside(tap);
    valid_taps_before.push_back(valid_taps() + real(inside.count));
    cut_taps += inside.count < window.outputs ? 1 : 0;
    whole = whole.within(inside);
  }
  whole_outputs = whole.count;
}

double CostModel::Axis::lightest_share(int64_t taps) const {
  const int64_t count = ceil_div(window.taps, taps);
  const double lightest =
      std::min(valid_taps_before[taps], valid_taps() - valid_taps_before[(count - 1) * taps]);
  return valid_taps() > 0 ? lightest * real(count) / valid_taps() : 1;
}

StageCost::StageCost(const LaneProgram& output_stage, const Config& config)
    : budget(output_stage, config),
      cycles(output_stage.cycles_per_entry()),
      passes(std::ssize(output_stage.steps())),
      constants(std::ssize(output_stage.constants())),
      stores(std::ranges::count_if(output_stage.steps(), [](const LaneProgram::Step& step) {
        return std::holds_alternative<LaneProgram::Store>(step);
      })) {}

CostModel::CostModel(const Workload& work, const StageCost& stage, const Config& config)
    : work_(work),
      config_(config),
      stage_(stage),
      rows_(work.axes.rows),
      columns_(work.axes.columns),
      output_blocks_(ceil_div(work.grouping.filters, config.block())),
      input_blocks_(work.grouping.input_blocks_of({0, output_blocks_}, config.block()).count),
      bus_bytes_(real(config.bus_bytes())),
      longest_burst_(std::min(real(config.max_burst()), burst_boundary_bytes / bus_bytes_)),
      latency_(real(config.timing().transfer_overhead())),
      memory_(config.timing()),
      beat_cycles_(
          std::max(served_cycles(real(config.max_burst())) / real(config.max_burst()), 1.0)) {
  std::vector<int64_t> readers(input_blocks_);
  for (int64_t block = 0; block < output_blocks_; ++block) {
    const Slice inputs = work.grouping.input_blocks_of({block, 1}, config.block());
    widest_ = std::max(widest_, inputs.count);
    pairs_ += inputs.count;
    for (int64_t input = inputs.first; input < inputs.end(); ++input) ++readers[input];
  }
  fan_out_ = std::ranges::max(readers);
}

CostModel::FilterGroups CostModel::filter_groups(int64_t output_blocks) const {
  FilterGroups groups{ceil_div(output_blocks_, output_blocks), 0};
  for (const Slice& slice : cut({0, output_blocks_}, output_blocks)) {
    groups.reach =
        std::max(groups.reach, work_.grouping.input_blocks_of(slice, config_.block()).count);
  }
  return groups;
}

int64_t CostModel::input_entries(const Tiling& t) const {
  return rows_.window.input_count(t.pixels.height, t.taps.height) *
         columns_.window.input_count(t.pixels.width, t.taps.width) * t.input_blocks;
}

int64_t CostModel::uop_span(const Tiling& t) const {
  if (work_.primitive != Primitive::slide) return 0;
  const auto places_of = [](const WindowAxis& window, int64_t outputs, int64_t all, int64_t taps) {
    return (taps - 1) * window.dilation / window.input_step(outputs, all);
  };
  const int64_t tap_rows = std::min(t.taps.height, config_.block() / t.taps.width);
  return (places_of(rows_.window, t.pixels.height, t.taps.height, tap_rows) *
              columns_.window.input_count(t.pixels.width, t.taps.width) +
          places_of(columns_.window, t.pixels.width, t.taps.width, t.taps.width)) *
             t.input_blocks +
         1;
}

int64_t CostModel::weight_entries(const Tiling& t) const {
  if (work_.primitive == Primitive::slide) {
    return ceil_div(t.taps.height, config_.block() / t.taps.width) * t.input_blocks;
  }
  return t.taps.area() * std::min(t.output_blocks * std::min(t.input_blocks, widest_),
                                  t.input_blocks * std::min(t.output_blocks, fan_out_));
}

int64_t CostModel::places(const Tiling& t) const {
  return work_.images * ceil_div(rows_.window.outputs, t.pixels.height) *
         ceil_div(columns_.window.outputs, t.pixels.width);
}

int64_t CostModel::chunks(const Tiling& t, const FilterGroups& groups) const {
  return ceil_div(groups.reach, t.input_blocks) * ceil_div(rows_.window.taps, t.taps.height) *
         ceil_div(columns_.window.taps, t.taps.width);
}

int64_t CostModel::slots_for_resident_inputs(const Tiling& t, const Parts& parts) const {
  if (work_.grouping.groups > 1 || parts.groups.count == 1) return 0;
  return parts.chunks * (t.outer == LoopOrder::filters ? parts.places : 1);
}

int64_t CostModel::slots_for_resident_weights(const Tiling& t, const Parts& parts) const {
  return parts.chunks * work_.passes * (t.outer == LoopOrder::filters ? 1 : parts.groups.count);
}

double CostModel::served_cycles(double beats) const {
  if (memory_.is_ideal() || beats == 0) return 0;
  if (beats <= longest_burst_) return memory_.service_cycles(std::ceil(beats));
  const double bursts = std::ceil(beats / longest_burst_);
  return bursts * memory_.service_cycles(std::ceil(beats) / bursts);
}

double CostModel::served_cycles(MemoryType type, const MemoryBox& box) const {
  return real(box.outer.count * box.middle.count) *
         served_cycles(real(box.run_length * config_.element_bytes(type)) / bus_bytes_);
}

double CostModel::pending_cycles(MemoryType type, const MemoryBox& box) const {
  const Timing& timing = config_.timing();
  const double beats = real(box.run_length * config_.element_bytes(type)) / bus_bytes_;
  const double rows = std::min(real(std::min(box.middle.count, timing.max_pending_bursts)),
                               (real(timing.max_pending_beats) + last_burst_beats) / beats);
  return rows * served_cycles(beats);
}

double CostModel::transfer_cycles(MemoryType type, const MemoryBox& box) const {
  const double beats = real(box.run_length * config_.element_bytes(type)) / bus_bytes_;
  const double row = std::max(beats, served_cycles(beats));
  const double further_row =
      std::max({row, 1.0, (latency_ + row) / real(config_.timing().max_pending_bursts)});
  return real(box.outer.count) * (latency_ + row + real(box.middle.count - 1) * further_row);
}

MemoryBox CostModel::input_box(const Tiling& t) const {
  const auto axis = [](const WindowAxis& window, int64_t outputs, int64_t taps, int64_t stride) {
    return MemoryBox::Axis{window.input_count(outputs, taps),
                           window.input_step(outputs, taps) * stride};
  };
  return MemoryBox{.outer = axis(rows_.window, t.pixels.height, t.taps.height,
                                 columns_.window.inputs * input_blocks_),
                   .middle = axis(columns_.window, t.pixels.width, t.taps.width, input_blocks_),
                   .run_length = t.input_blocks}
      .joined();
}

MemoryBox CostModel::output_box(const Tiling& t) const {
  return MemoryBox{.outer = {t.pixels.height, columns_.window.outputs * output_blocks_},
                   .middle = {t.pixels.width, output_blocks_},
                   .run_length = t.output_blocks}
      .joined();
}

int64_t CostModel::runs_in_a_row(const Tiling& t) const {
  return ceil_div(columns_.window.outputs, t.pixels.width) *
         std::min(Overlap(columns_.window).interleaved, t.pixels.width);
}

double CostModel::gather_steps(const Tiling& t) const {
  const double times = real(work_.images * work_.passes);
  if (work_.primitive != Primitive::slide) {
    return times * rows_.valid_taps() * columns_.valid_taps() * real(pairs_);
  }
  // Each output takes its new taps, and each run first fills the window.
  const WindowAxis& across = columns_.window;
  const int64_t new_taps = Overlap(across).new_taps;
  const int64_t row = across.outputs * new_taps + runs_in_a_row(t) * (across.taps - new_taps);
  return times * real(row) * real(rows_.window.outputs * rows_.window.taps) * real(output_blocks_);
}

double CostModel::gather_instructions(const Tiling& t, const FilterGroups& groups) const {
  if (work_.primitive == Primitive::slide) {
    const int64_t row_zones = ceil_div(rows_.window.outputs, t.pixels.height) + rows_.cut_taps;
    const int64_t passes =
        ceil_div(rows_.window.taps, std::min(t.taps.height, config_.block() / t.taps.width));
    return real(work_.images * work_.passes) * real(runs_in_a_row(t) * row_zones * passes) *
           real(ceil_div(output_blocks_, t.input_blocks));
  }
  // A tap that some outputs have outside the image takes an instruction of its own at that edge.
  // A REDUCE's zone takes one in each chunk.
  const auto patches = [&](const Axis& axis, int64_t outputs, int64_t taps) {
    const int64_t tiles = ceil_div(axis.window.outputs, outputs);
    const int64_t chunks = ceil_div(axis.window.taps, taps);
    return real(work_.primitive == Primitive::gemm
                    ? std::min(tiles * chunks + axis.cut_taps, tiles * axis.window.taps)
                    : (tiles + axis.cut_taps) * chunks - (taps == 1 ? axis.cut_taps : 0));
  };
  return real(work_.images * work_.passes) * patches(rows_, t.pixels.height, t.taps.height) *
         patches(columns_, t.pixels.width, t.taps.width) *
         real(groups.count * ceil_div(groups.reach, t.input_blocks));
}

/// Uops hold addresses, so a chunk needs a list for each shape of tile and each choice of slots.
double CostModel::uop_load_cycles(const Tiling& t, const Parts& parts, double wait) const {
  // Those of a REDUCE hold offsets, and load once for many layers.
  if (work_.primitive != Primitive::gemm) return 0;
  const auto shapes = [](const Axis& axis, int64_t outputs) {
    const int64_t uneven = axis.window.outputs % outputs != 0 ? 2 : 1;
    return real(std::min(ceil_div(axis.window.outputs, outputs), axis.cut_taps > 0 ? 3 : uneven));
  };
  const int64_t per_tile = parts.chunks;
  const auto period = [&](int64_t slots) {
    return per_tile <= slots && slots % per_tile == 0 ? slots : std::lcm(slots, per_tile);
  };
  const int64_t addresses =
      std::lcm(std::lcm(period(t.inp_slots), t.wgt_slots), per_tile * t.out_slots);
  const int64_t distinct =
      std::min(addresses, std::lcm(t.inp_slots, t.wgt_slots) * t.out_slots *
                              (per_tile / ceil_div(parts.groups.reach, t.input_blocks)));
  const double all = real(parts.places) * real(parts.groups.count * per_tile);
  const double length = real(weight_entries(t) * work_.passes);
  const double kept =
      std::min(all, real(distinct * (output_blocks_ % t.output_blocks != 0 ? 2 : 1)) *
                        shapes(rows_, t.pixels.height) * shapes(columns_, t.pixels.width));
  // A layer's first uops load while compute waits for its inputs. The buffer may hold more, but
  // those hold compute up as a reload does.
  const double room = real(std::min(config_.usable_uops(), early_uops));
  const double uops = length * (kept * length <= room ? kept : all);
  return uops * 4 / bus_bytes_ * beat_cycles_ + (uops > room ? uops / room * (latency_ + wait) : 0);
}

double CostModel::over_weights(const Tiling& t, const TileParts& parts,
                               const auto& cycles_of) const {
  double cycles = 0;
  if (work_.weighted) cycles += cycles_of(MemoryType::wgt, {.run_length = weight_entries(t)});
  if (stage_.budget.scale_per_block) {
    cycles += cycles_of(MemoryType::scale, {.run_length = t.output_blocks}) / real(parts.chunks);
  }
  return cycles;
}

CostModel::TileParts CostModel::tile_parts(const Tiling& t, const FilterGroups& groups) const {
  TileParts parts{.groups = groups,
                  .places = places(t),
                  .chunks = chunks(t, groups),
                  .input = input_box(t),
                  .output = output_box(t)};
  parts.pixel_fill = real(work_.images * rows_.window.outputs * columns_.window.outputs) /
                     (real(parts.places) * real(t.pixels.area()));
  parts.filter_fill = real(output_blocks_) / real(groups.count * t.output_blocks);
  parts.chunk_fill = real(groups.reach * rows_.window.taps * columns_.window.taps) /
                     (real(parts.chunks) * real(t.input_blocks * t.taps.area()));

  parts.first_inputs = transfer_cycles(MemoryType::inp, parts.input);
  parts.first_weights = over_weights(
      t, parts, [&](MemoryType type, const MemoryBox& box) { return transfer_cycles(type, box); });
  parts.inputs = parts.first_inputs * parts.pixel_fill;
  parts.weights = parts.first_weights * real(work_.passes) * parts.filter_fill * parts.chunk_fill;
  parts.store =
      transfer_cycles(MemoryType::out, parts.output) * parts.pixel_fill * parts.filter_fill;

  parts.gathers = gather_instructions(t, groups);
  parts.gathering = gather_steps(t) + parts.gathers * real(work_.primitive == Primitive::gemm
                                                               ? config_.timing().gemm_overhead()
                                                               : extended_timing::issue_cycles);
  parts.transfers = real(parts.places) * real(groups.count) *
                    real(parts.chunks * parts.input.outer.count + parts.output.outer.count);
  return parts;
}

CostModel::ComputeParts CostModel::with_finishing(const Tiling& t, const TileParts& tile) const {
  ComputeParts parts{tile};
  const double groups = real(parts.groups.count);
  const double tiles = real(parts.places) * groups;
  const double pixels = real(work_.images * rows_.window.outputs * columns_.window.outputs);
  const double blocks = real(output_blocks_) / groups;
  const double entry_beats = real(config_.element_bytes(MemoryType::acc)) / bus_bytes_;
  const double entry_cycles = entry_beats * beat_cycles_;
  const double constant_entries = real(stage_.constants) * (stage_.budget.per_channel ? blocks : 1);
  const double alu_overhead = real(config_.timing().alu_overhead());
  const int64_t clearing = work_.primitive == Primitive::gemm ? 1 : 0;
  parts.finishing = pixels * real(output_blocks_ * (clearing + stage_.cycles)) +
                    tiles * (real(stage_.passes) * alu_overhead + constant_entries);

  if (stage_.constants > 0) {
    const int64_t turns = ceil_div(stage_.constants, stage_.budget.resident_constants);
    double loads = t.outer == LoopOrder::filters ? groups : tiles;
    if (groups == 1 || !stage_.budget.per_channel) loads = 1;
    if (turns > 1) loads = tiles;
    parts.own_loads += loads * real(turns);
    parts.finishing += loads * constant_entries * entry_cycles;
    parts.own_loads_served += loads * served_cycles(constant_entries * entry_beats);
  }
  if (work_.corrects_edges) {
    const auto zones = [](const Axis& axis, int64_t outputs) {
      return real(ceil_div(axis.window.outputs, outputs) +
                  std::min(axis.cut_taps, axis.window.outputs - 1));
    };
    const double whole = real(work_.images * rows_.whole_outputs * columns_.whole_outputs);
    const double all_zones = real(work_.images) * groups * zones(rows_, t.pixels.height) *
                             zones(columns_, t.pixels.width);
    parts.own_loads += tiles;
    parts.finishing += (pixels - whole) * real(output_blocks_) +
                       all_zones * (blocks * entry_cycles + alu_overhead);
    parts.own_loads_served += tiles * served_cycles(all_zones / tiles * blocks * entry_beats);
  }
  parts.finishing += parts.own_loads * latency_;
  return parts;
}

CostModel::Parts CostModel::with_serving(const Tiling& t, const ComputeParts& computing) const {
  Parts parts{computing};
  if (memory_.is_ideal()) return parts;
  const double weights = over_weights(
      t, parts, [&](MemoryType type, const MemoryBox& box) { return served_cycles(type, box); });
  parts.inputs_served = served_cycles(MemoryType::inp, parts.input) * parts.pixel_fill;
  parts.weights_served = weights * real(work_.passes) * parts.filter_fill * parts.chunk_fill;
  parts.store_served =
      served_cycles(MemoryType::out, parts.output) * parts.pixel_fill * parts.filter_fill;
  const double pending = pending_cycles(MemoryType::out, parts.output);
  parts.store_share = pending / (pending + pending_cycles(MemoryType::inp, parts.input));

  const double tiles = real(parts.places) * real(parts.groups.count);
  const double slots = parts.transfers +
                       parts.gathers * (work_.primitive == Primitive::gemm ? 1 : 2) +
                       tiles * real(stage_.passes);
  const double batch = real(config_.timing().fetch_batch);
  parts.instructions_served = slots / batch * served_cycles(batch * instruction_bytes / bus_bytes_);
  return parts;
}

double CostModel::cycles(const Tiling& t, const Parts& parts, double to_beat) const {
  const double all_places = real(parts.places);
  const double groups = real(parts.groups.count);
  const double tiles = all_places * groups;
  const double per_tile = real(parts.chunks);

  const int64_t inputs_need = slots_for_resident_inputs(t, parts);
  const bool inputs_stay = inputs_need > 0 && t.inp_slots >= inputs_need;
  const bool weights_stay = !work_.weighted || t.wgt_slots >= slots_for_resident_weights(t, parts);
  const double input_loads = per_tile * (inputs_stay ? all_places : tiles);
  const double weight_loads = per_tile * (weights_stay ? groups : tiles);
  const double loading = input_loads * parts.inputs + weight_loads * parts.weights;
  const double instructions =
      work_.primitive == Primitive::gemm ? 0 : parts.gathers + parts.transfers;
  const auto runs = [](const MemoryBox& box) { return real(box.outer.count * box.middle.count); };
  const double tie_breaks =
      bus_cycle_weight * loading + instruction_weight * instructions +
      run_weight * (input_loads * runs(parts.input) + tiles * runs(parts.output));
  const double serving = input_loads * parts.inputs_served + weight_loads * parts.weights_served +
                         tiles * parts.store_served;
  const double least = std::max({loading, serving, parts.gathering + parts.finishing}) + tie_breaks;
  if (least >= to_beat) return least;

  const double busy = std::min(loading / parts.least_cycles(), 1.0);
  const double pending_beats = real(config_.timing().max_pending_beats) + last_burst_beats;
  const double wait = busy * std::min(pending_beats * beat_cycles_, loading / (tiles * per_tile));
  const double gather = (parts.gathering + uop_load_cycles(t, parts, wait)) / (tiles * per_tile);
  const double exposed_stores =
      real(stage_.stores - (t.out_slots > 1 || stage_.budget.stored != sums ? 1 : 0));
  const double finish =
      (parts.finishing + parts.own_loads * wait) / tiles + exposed_stores * parts.store;

  const TileTimes times{
      per_tile, gather,
      gather * rows_.lightest_share(t.taps.height) * columns_.lightest_share(t.taps.width), finish};
  const auto tile = [&](bool first_place, bool first_group) {
    const bool loads_inputs = first_group || !inputs_stay;
    const bool loads_weights = work_.weighted && (first_place || !weights_stay);
    const int64_t slots =
        std::min(loads_inputs ? t.inp_slots : max_slots, loads_weights ? t.wgt_slots : max_slots);
    const double load = (loads_inputs ? parts.inputs : 0) + (loads_weights ? parts.weights : 0);
    // The store beside it is that of the tile before.
    const double store = first_place && first_group ? 0 : parts.store_served;
    const double served = per_tile * ((loads_inputs ? parts.inputs_served : 0) +
                                      (loads_weights ? parts.weights_served : 0)) +
                          store + (parts.own_loads_served + parts.instructions_served) / tiles;
    const double starved =
        loads_inputs ? std::max(store * parts.store_share - real(slots) * gather, 0.0) : 0;
    return std::max({parts.store, times.cycles(load, slots) + starved, served});
  };
  // The first tile has nothing to hide its first loads behind, nor the last its store.
  const double load = parts.inputs + parts.weights;
  const double first_tile = std::max(
      tile(true, true) + parts.first_inputs + parts.first_weights - std::max(load - gather, 0.0),
      per_tile * load + gather + finish);
  const double other_tiles = (groups - 1) * tile(true, false) +
                             (all_places - 1) * tile(false, true) +
                             (all_places - 1) * (groups - 1) * tile(false, false);
  return first_tile + other_tiles + parts.store + tie_breaks;
}

}  // namespace vtakit::compiler
