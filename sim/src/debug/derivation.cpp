#include "vtakit/sim/debug/derivation.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace vtakit {
namespace debug {
namespace {

std::optional<int64_t> source_address(const Load& load, int64_t entry, const Config& config) {
  const int64_t y = (entry - load.sram_base) / load.padded_width() - load.pad_top;
  const int64_t x = (entry - load.sram_base) % load.padded_width() - load.pad_left;
  if (y < 0 || y >= load.y_size || x < 0 || x >= load.x_size) return std::nullopt;
  return (load.dram_base + y * load.x_stride + x) * config.element_bytes(load.type);
}

/// Makes a backward slice: it goes back through the run for the links, and then forward for their
/// values.
class Slicer {
 public:
  Slicer(const Replay& replay, int64_t address)
      : replay_(replay), config_(replay.program().config), address_(address) {}

  std::optional<Derivation> derive() && {
    replay_.look_back([this](const Replay::Past& past) { return follow(past); });
    if (!found_store_) return std::nullopt;
    derivation_.value = static_cast<int8_t>(replay_.memory()[address_]);
    if (!derivation_.links.empty() && !derivation_.cut_short) {
      derivation_.inherited.assign(wanted_.begin(), wanted_.end());
    }

    Replay rerun(replay_.program(), replay_.kernels());
    for (int64_t i = std::ssize(positions_) - 1; i >= 0; --i) {
      rerun.seek(positions_[i]);
      note_loads_before(positions_[i].done);
      evaluate(derivation_.links[i], rerun);
    }
    return std::move(derivation_);
  }

 private:
  const Operation& operation_at(int64_t index) const { return replay_.stream()[index].operation; }

  /// Tells whether there is more to find.
  bool follow(const Replay::Past& past) {
    const Operation& operation = operation_at(past.index);
    if (!found_store_) {
      follow_store(past.index);
      return true;
    }
    if (!may_write_wanted(operation, past.uops)) return true;
    if (past.steps > 0) {
      follow_steps(past);
    } else if (!derivation_.links.empty()) {
      // A LOAD between the last step and the STORE leaves OUT as it is.
      follow_load(past, *load_of(operation));
    }
    return !wanted_.empty() && !derivation_.cut_short;
  }

  void follow_store(int64_t index) {
    const std::optional<OutLane> source = stored_from(operation_at(index), config_, address_);
    if (!source) return;
    found_store_ = true;
    derivation_ = {index, source->entry, source->lane};
    wanted_.insert(derivation_.out_entry);
  }

  bool may_write_wanted(const Operation& operation, std::span<const Uop> uops) const {
    return std::ranges::any_of(footprint(operation, config_, uops), [&](const Access& access) {
      const auto first = wanted_.lower_bound(access.begin);
      return access.writes && access.space == Space::acc && first != wanted_.end() &&
             *first < access.end;
    });
  }

  void follow_steps(const Replay::Past& past) {
    const Operation& operation = operation_at(past.index);
    const LoopOperands operands = *operands_of(operation);
    for (int64_t step = past.steps - 1; step >= 0 && !derivation_.cut_short; --step) {
      const Uop entries = step_of(operation, step, past.uops).entries;
      if (!wanted_.contains(entries.dst)) continue;
      add({past.index, step, entries}, {past.place_in_schedule, step});
      if (!operands.reads_dst) wanted_.erase(entries.dst);
      if (operands.src_is_accumulator()) wanted_.insert(entries.src);
    }
  }

  void follow_load(const Replay::Past& past, const Load& load) {
    for (auto entry = wanted_.lower_bound(load.sram_base);
         entry != wanted_.end() && *entry < load.sram_base + load.buffer_entries();
         entry = wanted_.erase(entry)) {
      Derivation::Link link{.index = past.index,
                            .entries = {static_cast<int32_t>(*entry)},
                            .address = source_address(load, *entry, config_)};
      if (link.address) {
        *link.address += derivation_.lane * config_.element_bytes(load.type) / config_.lanes();
      }
      add(std::move(link), {past.place_in_schedule + 1});
    }
  }

  void add(Derivation::Link link, Replay::Position position) {
    derivation_.cut_short = derivation_.links.size() == Derivation::max_links;
    if (derivation_.cut_short) return;
    derivation_.links.push_back(std::move(link));
    positions_.push_back(position);
  }

  void note_loads_before(int64_t place_in_schedule) {
    for (; loads_noted_ < place_in_schedule; ++loads_noted_) {
      const int64_t index = replay_.schedule().order[loads_noted_];
      if (module_of(operation_at(index)) != Module::load) continue;
      const Load load = *load_of(operation_at(index));
      for (int64_t i = 0; i < load.buffer_entries(); ++i) {
        loaders_[{load.type, load.sram_base + i}] = index;
      }
    }
  }

  void evaluate(Derivation::Link& link, Replay& rerun) const {
    const auto lane_of = [&](int64_t entry) {
      return rerun.buffers().acc[entry * config_.lanes() + derivation_.lane];
    };
    if (link.step) {
      link.before = lane_of(link.entries.dst);
      std::visit(Overloaded{
                     [&](const Alu& alu) {
                       link.source = alu.use_imm ? alu.imm : lane_of(link.entries.src);
                     },
                     [&](const Gemm& gemm) {
                       if (gemm.reset) return;
                       const int64_t row = derivation_.lane / config_.block();
                       const int64_t output = derivation_.lane % config_.block();
                       link.operands = {operand(rerun, MemoryType::inp, link.entries.src, row),
                                        operand(rerun, MemoryType::wgt, link.entries.wgt, output)};
                     },
                     [](const OneOf<Load, Store, Reduce, Finish, Unassigned> auto&) {},
                 },
                 operation_at(link.index));
      rerun.take_step();
    }
    link.after = lane_of(link.entries.dst);
  }

  Derivation::Operand operand(const Replay& rerun, MemoryType type, int64_t entry,
                              int64_t row) const {
    const auto values = rerun.buffers()
                            .bytes(type, entry, entry + 1)
                            .subspan(row * config_.block(), config_.block());
    Derivation::Operand result{entry, row, {values.begin(), values.end()}};
    if (const auto loader = loaders_.find({type, entry}); loader != loaders_.end()) {
      result.loader = loader->second;
      result.address = source_address(*load_of(operation_at(loader->second)), entry, config_);
      if (result.address) *result.address += row * config_.block();
    }
    return result;
  }

  const Replay& replay_;
  const Config& config_;
  int64_t address_;

  Derivation derivation_;
  bool found_store_ = false;
  /// The ACC entries whose earlier values matter.
  std::set<int64_t> wanted_;
  /// For each link: just before its step, or just after its LOAD.
  std::vector<Replay::Position> positions_;
  /// For each entry of INP and WGT, the last LOAD of it in that much of the schedule.
  std::map<std::pair<MemoryType, int64_t>, int64_t> loaders_;
  int64_t loads_noted_ = 0;
};

}  // namespace
}  // namespace debug

std::optional<Derivation> derive(const Replay& replay, int64_t address) {
  return debug::Slicer(replay, address).derive();
}

}  // namespace vtakit
