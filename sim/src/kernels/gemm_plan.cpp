#include "kernels/gemm_plan.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace vtakit::kernels {
namespace {

using Loop = GemmPlan::Loop;
using Sum = GemmPlan::Sum;
using Term = GemmPlan::Term;

constexpr int32_t none = -1;
/// A loop is spelt out as terms only while they stay this few.
constexpr int64_t max_unrolled_terms = 8192;

int32_t narrow(int64_t offset) { return static_cast<int32_t>(offset); }

GemmPlan::Sums range_of(const std::vector<Sum>& sums) {
  return {sums.data(), sums.data() + sums.size()};
}

bool same(std::span<const Uop> a, std::span<const Uop> b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size_bytes()) == 0;
}

bool same(const Loop& a, const Loop& b) {
  return a.count == b.count && a.src == b.src && a.wgt == b.wgt;
}

/// A shorter row would not repay the mixing of its weights.
bool are_taps(const Loop& depth, const Loop& pixels) {
  return depth.count == 3 && depth.src == pixels.src && pixels.count >= 6;
}

}  // namespace

GemmPlanner::GemmPlanner(const Config& config, const Kernels& kernels)
    : kernels_(kernels),
      parts_(config.block() / kernels.width),
      lanes_(config.lanes()),
      input_bytes_(lanes_ * kernels.packed_input_bytes),
      tile_bytes_(parts_ * parts_ * kernels.packed_square_bytes),
      first_(config.depth(MemoryType::acc), none),
      next_(config.depth(MemoryType::uop)),
      unpaired_(config.depth(MemoryType::inp), none) {}

GemmPlan GemmPlanner::plan(const Gemm& gemm, std::span<const Uop> uop_buffer) {
  const auto uops = uop_buffer.subspan(gemm.uop_begin, gemm.uop_end - gemm.uop_begin);
  const auto loop_over = [&](int64_t count, int64_t Factors::* factor) {
    return Loop{count, gemm.dst.*factor * lanes_, gemm.src.*factor * input_bytes_,
                gemm.wgt.*factor * tile_bytes_};
  };
  const int64_t block = parts_ * kernels_.width;
  GemmPlan plan{
      .outer = loop_over(gemm.iter_out, &Factors::outer),
      .inner = loop_over(gemm.iter_in, &Factors::inner),
      .batch = {.count = lanes_ / block, .dst = block, .src = block * kernels_.packed_input_bytes},
      .parts = {.count = ceil_div(parts_, 2),
                .dst = 2 * kernels_.width,
                .wgt = 2 * parts_ * kernels_.packed_square_bytes}};
  Loop depth;
  for (Loop* loop : {&plan.inner, &plan.outer}) {
    if (loop->dst == 0 && loop->count > depth.count &&
        loop->count * std::ssize(uops) * parts_ <= max_unrolled_terms) {
      std::swap(*loop, depth);
    } else if (loop->wgt == 0 && loop->count > plan.pixels.count) {
      std::swap(*loop, plan.pixels);
    }
  }
  if (plan.outer.count > plan.inner.count) std::swap(plan.outer, plan.inner);
  if (kernels_.winograd != nullptr && parts_ > 1 && are_taps(depth, plan.pixels)) {
    std::swap(depth, plan.taps);
  }

  Analysis& analysis = recent_[(gemm.uop_begin + gemm.uop_end) % recent_.size()];
  if (!same(analysis.uops, uops) || !same(analysis.depth, depth)) {
    analysis = {{uops.begin(), uops.end()}, depth};
    group_by_dst(analysis);
    pair_by_inputs(analysis);
  }
  plan.singles = range_of(analysis.singles);
  plan.pairs = range_of(analysis.pairs);
  plan.terms = analysis.terms.data();
  return plan;
}

// Where a row has several vectors, each pairs with its neighbour.
void GemmPlanner::group_by_dst(Analysis& analysis) {
  auto& [uops, depth, terms, singles, pairs] = analysis;
  for (int32_t i = narrow(std::ssize(uops)); i-- > 0;) {
    next_[i] = std::exchange(first_[uops[i].dst], i);
  }
  terms.reserve(uops.size() * depth.count * parts_);
  for (const Uop& uop : uops) {
    if (first_[uop.dst] == none) continue;
    const int32_t first_term = narrow(std::ssize(terms));
    for (int32_t i = std::exchange(first_[uop.dst], none); i != none; i = next_[i]) {
      append_terms(analysis, uops[i]);
    }
    const int64_t dst = uop.dst * lanes_;
    const Sum sum{
        {narrow(dst), narrow(dst + kernels_.width)}, first_term, narrow(std::ssize(terms))};
    (parts_ > 1 ? pairs : singles).push_back(sum);
  }
}

void GemmPlanner::append_terms(Analysis& analysis, const Uop& uop) const {
  const Loop& depth = analysis.depth;
  const int64_t square = kernels_.packed_square_bytes;
  for (int64_t turn = 0; turn < depth.count; ++turn) {
    for (int64_t part = 0; part < parts_; ++part) {
      const int64_t src = uop.src * input_bytes_ + turn * depth.src +
                          part * kernels_.width * kernels_.packed_input_bytes;
      const int64_t wgt = uop.wgt * tile_bytes_ + turn * depth.wgt + part * square;
      analysis.terms.push_back({narrow(src), {narrow(wgt), narrow(wgt + parts_ * square)}});
    }
  }
}

// Two sums over the same inputs need each of them loaded only once.
void GemmPlanner::pair_by_inputs(Analysis& analysis) {
  std::vector<Sum>& singles = analysis.singles;
  const auto terms_of = [&](const Sum& sum) {
    return std::span(analysis.terms).subspan(sum.first_term, sum.end_term - sum.first_term);
  };
  const auto unpaired_like = [&](const Sum& sum) -> int32_t& {
    return unpaired_[terms_of(sum).front().src / input_bytes_];
  };
  for (int32_t index = 0; index < std::ssize(singles); ++index) {
    Sum& sum = singles[index];
    const int32_t earlier = std::exchange(unpaired_like(sum), index);
    if (earlier == none) continue;
    Sum& partner = singles[earlier];
    const auto terms = terms_of(sum);
    if (!std::ranges::equal(terms, terms_of(partner), {}, &Term::src, &Term::src)) continue;

    for (std::size_t i = 0; i < terms.size(); ++i) terms_of(partner)[i].wgt[1] = terms[i].wgt[0];
    analysis.pairs.emplace_back(partner).dst[1] = sum.dst[0];
    partner.dst[0] = sum.dst[0] = unpaired_like(sum) = none;
  }
  std::erase_if(singles, [](const Sum& sum) { return sum.dst[0] == none; });
  for (const Sum& sum : singles) unpaired_like(sum) = none;
}

}  // namespace vtakit::kernels
