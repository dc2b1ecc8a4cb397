// The meaning of REDUCE, a lane at a time, in the words of docs/vtax.md. The samples of a batch
// never meet, so each is done on its own.

#include <algorithm>
#include <vector>

#include "executors.hpp"

namespace vtakit::execution {
namespace {

using Kind = Reduce::Kind;
using Result = Reduce::Result;

/// One row of one block, for one sample.
class Row {
 public:
  Row(const Reduce& reduce, const Config& config, Buffers& buffers, int64_t sample, int64_t b,
      int64_t r)
      : reduce_(reduce),
        buffers_(buffers),
        block_(config.block()),
        sample_(sample),
        d_(reduce.dst + b + r * reduce.dst_factors.outer),
        s_(reduce.src + (reduce.src_per_block ? b : 0) + r * reduce.src_factors.outer),
        w_(reduce.wgt + b * reduce.wgt_block),
        scale_(reduce.scale + (reduce.scale_per_block ? b : 0)) {}

  void run_matrix() {
    for (int64_t c = 0; c < reduce_.columns; ++c) {
      for (int64_t n = 0; n < block_; ++n) {
        int64_t term = 0;
        for (int64_t u = 0; u < reduce_.uop_count; ++u) {
          const Uop& uop = buffers_.uop[reduce_.uop_begin + u];
          if (is_blank(uop)) continue;
          for (int64_t k = 0; k < block_; ++k)
            term += input(c, uop, k) * weight(w_ + uop.wgt, n, k);
        }
        give(c, n, term);
      }
    }
  }

  void run_window() {
    const int64_t count = reduce_.uop_count;
    const int64_t steps = reduce_.lead + 1 + (reduce_.columns - 1) * count;
    // No lane sees another's inputs, so each has a window of its own.
    for (int64_t n = 0; n < block_; ++n) {
      std::vector<int64_t> window(block_);
      for (int64_t t = 0; t < steps; ++t) {
        const Uop& uop = buffers_.uop[reduce_.uop_begin + t % count];
        std::ranges::rotate(window, window.end() - 1);
        window[0] = is_blank(uop) || t >= steps - reduce_.trail ? 0 : input(t / count, uop, n);
        if (t >= reduce_.lead && (t - reduce_.lead) % count == 0) {
          give((t - reduce_.lead) / count, n, term_of(window, n));
        }
      }
    }
  }

 private:
  int64_t lane(int64_t entry, int64_t n) const {
    return entry * buffers_.lanes + sample_ * block_ + n;
  }

  int64_t input(int64_t c, const Uop& uop, int64_t k) const {
    return buffers_.inp[lane(s_ + c * reduce_.src_factors.inner + uop.src, k)] - reduce_.zero_point;
  }

  int64_t weight(int64_t entry, int64_t n, int64_t k) const {
    return buffers_.wgt[(entry * block_ + n) * block_ + k];
  }

  int64_t term_of(const std::vector<int64_t>& window, int64_t n) const {
    if (reduce_.kind == Kind::maximum)
      return std::ranges::max(std::span(window).first(reduce_.taps));
    int64_t term = 0;
    for (int64_t k = 0; k < block_; ++k) term += window[k] * weight(w_, n, k);
    return term;
  }

  int32_t combined(int64_t old, int32_t term) const {
    if (reduce_.kind == Kind::maximum) return std::max(static_cast<int32_t>(old), term);
    return static_cast<int32_t>(reduce_.kind == Kind::product ? old * term : old + term);
  }

  /// Takes lane n's term of column c to ACC, and on through the output stage.
  void give(int64_t c, int64_t n, int64_t exact_term) {
    const int64_t d = lane(d_ + c * reduce_.dst_factors.inner, n);
    const auto term = static_cast<int32_t>(reduce_.wide ? exact_term << wide_shift : exact_term);
    int32_t& sum = buffers_.acc[d];
    sum = reduce_.clear ? term : combined(sum, term);

    const auto stage = [&] { return buffers_.channel_scale(scale_, n); };
    switch (reduce_.result) {
      case Result::sum: break;
      case Result::scaled: sum = static_cast<int32_t>(stage().scaled(sum)); break;
      case Result::byte: buffers_.out[d] = stage().byte(sum); break;
      case Result::table:
        buffers_.out[d] = buffers_.look_up(reduce_.table, stage().byte(sum));
        break;
    }
  }

  const Reduce& reduce_;
  Buffers& buffers_;
  int64_t block_;
  int64_t sample_;
  /// The entries of ACC, INP, WGT and SCALE at the row's first column.
  int64_t d_;
  int64_t s_;
  int64_t w_;
  int64_t scale_;
};

}  // namespace

void reference_reduce(const Reduce& reduce, const Config& config, Buffers& buffers) {
  for (int64_t sample = 0; sample < config.batch(); ++sample) {
    for (int64_t b = 0; b < reduce.blocks; ++b) {
      for (int64_t r = 0; r < reduce.rows; ++r) {
        Row row(reduce, config, buffers, sample, b, r);
        reduce.uses_window() ? row.run_window() : row.run_matrix();
      }
    }
  }
}

}  // namespace vtakit::execution
