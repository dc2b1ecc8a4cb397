#include "vtakit/sim/debug/derivation.hpp"

#include <algorithm>
#include <set>

#include "debug/reduction.hpp"

namespace vtakit {
namespace debug {
namespace {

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
    OperandFinder operands(rerun);
    for (int64_t i = std::ssize(positions_) - 1; i >= 0; --i) {
      rerun.seek(positions_[i]);
      evaluate(derivation_.links[i], rerun, operands);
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
    if (const auto* reduce = std::get_if<Reduce>(&operation)) {
      // Until a step has written OUT, what happens to ACC is too late to matter.
      if (reduce->writes_out() || !derivation_.links.empty()) follow_reduce(past, *reduce);
    } else if (past.steps > 0) {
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

  void follow_reduce(const Replay::Past& past, const Reduce& reduce) {
    const int64_t parts = reduce.uses_window() ? config_.block() : reduce.uop_count;
    for (int64_t step = past.steps - 1; step >= 0 && !wanted_.empty() && !derivation_.cut_short;
         --step) {
      const std::optional<int64_t> dst = reduce_step(reduce, step, past.uops).dst;
      if (!dst || !wanted_.contains(*dst)) continue;
      add({past.index, step, {static_cast<int32_t>(*dst)}}, {past.place_in_schedule, step}, parts);
      if (reduce.clear) wanted_.erase(*dst);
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

  void add(Derivation::Link link, Replay::Position position, int64_t parts = 1) {
    derivation_.cut_short = size_ >= Derivation::max_links;
    if (derivation_.cut_short) return;
    size_ += parts;
    derivation_.links.push_back(std::move(link));
    positions_.push_back(position);
  }

  void evaluate(Derivation::Link& link, Replay& rerun, OperandFinder& operands) const {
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
                       const int64_t block = config_.block();
                       link.operands = {operands.find(MemoryType::inp, link.entries.src,
                                                      derivation_.lane / block, block),
                                        operands.find(MemoryType::wgt, link.entries.wgt,
                                                      derivation_.lane % block, block)};
                     },
                     [&](const Reduce& reduce) {
                       link.reduction = explain(reduce, derivation_.lane, operands);
                     },
                     [](const OneOf<Load, Store, Finish, Unassigned> auto&) {},
                 },
                 operation_at(link.index));
      rerun.take_step();
    }
    link.after = lane_of(link.entries.dst);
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
  /// As `max_links` counts.
  int64_t size_ = 0;
};

}  // namespace
}  // namespace debug

std::optional<Derivation> derive(const Replay& replay, int64_t address) {
  return debug::Slicer(replay, address).derive();
}

}  // namespace vtakit
