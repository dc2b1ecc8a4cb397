// Each operand of a REDUCE is a few starting entries with loops around them. Only INP is not quite
// that, since a row's live steps may end in the middle of its uops: 8 live steps on 3 uops are 2
// whole *rounds* of them, and then the first 2 uops once more.

#include "reduce_footprint.hpp"

#include <algorithm>
#include <iterator>

#include "entry_set.hpp"

namespace vtakit::footprints {
namespace {

using Accesses = std::vector<Access>;

/// The smallest range around some entries. It is empty at first.
struct Bounds {
  int64_t lowest = INT64_MAX;
  int64_t highest = -1;

  void include(int64_t entry) {
    lowest = std::min(lowest, entry);
    highest = std::max(highest, entry);
  }
  std::optional<Access> reaching(Space space, int64_t further) const {
    if (highest < 0) return std::nullopt;
    return Access{space, lowest, highest + further + 1};
  }
};

class ReduceOperands {
 public:
  ReduceOperands(const Reduce& reduce, std::span<const Uop> buffer)
      : reduce_(reduce),
        uops_(buffer.subspan(reduce.uop_begin, reduce.uop_end() - reduce.uop_begin)),
        rounds_(reduce.live_row_steps() / reduce.uop_count),
        last_round_(uops_.first(reduce.live_row_steps() % reduce.uop_count)) {}

  Access dst_range() const {
    const auto [row, column] = reduce_.dst_factors;
    return {
        Space::acc, reduce_.dst,
        reduce_.dst + reduce_.blocks + (reduce_.rows - 1) * row + (reduce_.columns - 1) * column,
        true};
  }

  Accesses dst_entries() const {
    EntrySet entries(dst_range());
    entries.take(reduce_.dst);
    entries.repeat(reduce_.blocks, 1);
    entries.repeat(reduce_.columns, reduce_.dst_factors.inner);
    entries.repeat(reduce_.rows, reduce_.dst_factors.outer);
    return std::move(entries).runs();
  }

  std::optional<Access> src_range() const {
    Bounds bounds;
    const auto include = [&](int64_t entry) { bounds.include(entry); };
    if (rounds_ > 0) {
      for_each_src(uops_, 0, include);
      if (bounds.highest >= 0) bounds.highest += (rounds_ - 1) * reduce_.src_factors.inner;
    }
    for_each_src(last_round_, rounds_, include);
    return bounds.reaching(Space::inp,
                           src_blocks() - 1 + (reduce_.rows - 1) * reduce_.src_factors.outer);
  }

  Accesses src_entries() const {
    const std::optional<Access> range = src_range();
    if (!range) return {};
    EntrySet entries(*range);
    const auto take = [&](int64_t entry) { entries.take(entry); };
    if (rounds_ > 0) for_each_src(uops_, 0, take);
    entries.repeat(rounds_, reduce_.src_factors.inner);
    for_each_src(last_round_, rounds_, take);
    entries.repeat(src_blocks(), 1);
    entries.repeat(reduce_.rows, reduce_.src_factors.outer);
    return std::move(entries).runs();
  }

  std::optional<Access> wgt_range() const {
    Bounds bounds;
    for_each_wgt([&](int64_t entry) { bounds.include(entry); });
    return bounds.reaching(Space::wgt, (reduce_.blocks - 1) * reduce_.wgt_block);
  }

  Accesses wgt_entries() const {
    const std::optional<Access> range = wgt_range();
    if (!range) return {};
    EntrySet entries(*range);
    for_each_wgt([&](int64_t entry) { entries.take(entry); });
    entries.repeat(reduce_.blocks, reduce_.wgt_block);
    return std::move(entries).runs();
  }

 private:
  int64_t src_blocks() const { return reduce_.src_per_block ? reduce_.blocks : 1; }

  // Both are of the first block's first row.
  void for_each_src(std::span<const Uop> uops, int64_t round, auto&& visit) const {
    for (const Uop& uop : uops) {
      if (!is_blank(uop)) visit(reduce_.src + round * reduce_.src_factors.inner + uop.src);
    }
  }
  void for_each_wgt(auto&& visit) const {
    if (reduce_.kind == Reduce::Kind::maximum) return;
    if (reduce_.uses_window()) return visit(reduce_.wgt);
    for (const Uop& uop : uops_) {
      if (!is_blank(uop)) visit(reduce_.wgt + uop.wgt);
    }
  }

  const Reduce& reduce_;
  std::span<const Uop> uops_;
  int64_t rounds_;
  std::span<const Uop> last_round_;
};

void add_output_stage(const Reduce& reduce, auto& accesses) {
  if (reduce.reads_scale()) {
    accesses.push_back(
        {Space::scale, reduce.scale, reduce.scale + (reduce.scale_per_block ? reduce.blocks : 1)});
  }
  if (reduce.result == Reduce::Result::table) {
    accesses.push_back({Space::table, reduce.table, reduce.table + 1});
  }
}

}  // namespace

Footprint reduce_footprint(const Reduce& reduce, std::span<const Uop> buffer) {
  Footprint accesses;
  if (reduce.steps() == 0) return accesses;
  accesses.push_back({Space::uop, reduce.uop_begin, reduce.uop_end()});
  if (reduce.uop_end() > std::ssize(buffer)) return accesses;
  const ReduceOperands operands(reduce, buffer);
  accesses.push_back(operands.dst_range());
  for (const auto& range : {operands.src_range(), operands.wgt_range()}) {
    if (range) accesses.push_back(*range);
  }
  add_output_stage(reduce, accesses);
  return accesses;
}

std::vector<Access> exact_reduce_footprint(const Reduce& reduce, std::span<const Uop> buffer) {
  if (reduce.steps() == 0) return {};
  const ReduceOperands operands(reduce, buffer);
  const Accesses results = operands.dst_entries();
  Accesses accesses{{Space::uop, reduce.uop_begin, reduce.uop_end()}};
  if (!reduce.clear) std::ranges::copy(results, std::back_inserter(accesses));
  std::ranges::copy(operands.src_entries(), std::back_inserter(accesses));
  std::ranges::copy(operands.wgt_entries(), std::back_inserter(accesses));
  add_output_stage(reduce, accesses);
  for (const Access& run : results) accesses.push_back({Space::acc, run.begin, run.end, true});
  if (!reduce.writes_out()) return accesses;
  for (const Access& run : results) accesses.push_back({Space::out, run.begin, run.end, true});
  return accesses;
}

}  // namespace vtakit::footprints
