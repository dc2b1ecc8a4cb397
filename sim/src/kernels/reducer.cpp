#include "kernels/reducer.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace vtakit::kernels {
namespace {

/// True if each loop steps over all that the shorter ones reach, as those of a tile do.
bool has_distinct_entries(const Reduce& reduce) {
  std::array<std::pair<int64_t, int64_t>, 2> loops{
      {{reduce.dst_factors.inner, reduce.columns}, {reduce.dst_factors.outer, reduce.rows}}};
  if (loops[1] < loops[0]) std::swap(loops[0], loops[1]);
  int64_t reach = reduce.blocks;
  for (const auto& [stride, count] : loops) {
    if (count > 1 && stride < reach) return false;
    reach += (count - 1) * stride;
  }
  return true;
}

Reduce one_row_of(const Reduce& reduce, int64_t block, int64_t row) {
  Reduce part = reduce;
  part.blocks = part.rows = 1;
  part.dst += block + row * reduce.dst_factors.outer;
  part.src += (reduce.src_per_block ? block : 0) + row * reduce.src_factors.outer;
  part.wgt += block * reduce.wgt_block;
  part.scale += reduce.scale_per_block ? block : 0;
  return part;
}

/// Makes the lines as long as they can be.
void lengthen(Band::Loop& lines, Band::Loop& pixels) {
  if (lines.dst == pixels.count * pixels.dst && lines.src == pixels.count * pixels.src) {
    pixels.count *= std::exchange(lines.count, 1);
  } else if (lines.count > pixels.count) {
    std::swap(lines, pixels);
  }
}

}  // namespace

Reducer::Reducer(const Config& config, const Kernels& kernels, Buffers& buffers,
                 const PackedBuffers& packed)
    : kernels_(kernels),
      buffers_(buffers),
      packed_(packed),
      block_(config.block()),
      lanes_(config.lanes()),
      parts_(block_ / kernels.width) {}

void Reducer::run(const Reduce& reduce) {
  if (has_distinct_entries(reduce)) return run_in_any_order(reduce);
  // Within one row of one block, the bands keep the order.
  for (int64_t block = 0; block < reduce.blocks; ++block) {
    for (int64_t row = 0; row < reduce.rows; ++row)
      run_in_any_order(one_row_of(reduce, block, row));
  }
}

void Reducer::run_in_any_order(const Reduce& reduce) {
  reduce.kind == Reduce::Kind::matrix ? run_matrix(reduce) : run_window(reduce);
}

/// Calls `run` with each band of those columns, its vectors' channels, and its first lane of INP.
template <class Run>
void Reducer::for_each_band(const Reduce& reduce, int64_t first_column, int64_t end_column,
                            Run run) {
  const auto loop = [&](int64_t count, int64_t Factors::* factor) {
    return Band::Loop{count, reduce.dst_factors.*factor * lanes_,
                      reduce.src_factors.*factor * lanes_};
  };
  Band band{.reduce = &reduce,
            .lines = loop(reduce.rows, &Factors::outer),
            .pixels = loop(end_column - first_column, &Factors::inner),
            .table = buffers_.table.data() + reduce.table * table_bytes};
  const int64_t dst = reduce.dst * lanes_ + first_column * band.pixels.dst;
  const int64_t src = reduce.src * lanes_ + first_column * band.pixels.src;
  lengthen(band.lines, band.pixels);

  // Two blocks of a MATRIX that read the same inputs need each of them loaded only once.
  const bool pairs = parts_ > 1 || (reduce.kind == Reduce::Kind::matrix && !reduce.src_per_block);
  for (Channels next; next.block < reduce.blocks;) {
    std::array<Channels, 2> channels;
    band.vectors = 0;
    while (band.vectors < (pairs ? 2 : 1) && next.block < reduce.blocks) {
      channels[band.vectors++] = next;
      next =
          next.part + 1 < parts_ ? Channels{next.block, next.part + 1} : Channels{next.block + 1};
    }
    for (int64_t batch_row = 0; batch_row < lanes_; batch_row += block_) {
      for (int i = 0; i < band.vectors; ++i) {
        const auto [block, part] = channels[i];
        const int64_t lane = dst + block * lanes_ + batch_row + part * kernels_.width;
        const int64_t scale = reduce.scale + (reduce.scale_per_block ? block : 0);
        band.acc[i] = buffers_.acc.data() + lane;
        band.out[i] = buffers_.out.data() + lane;
        band.packed_scales[i] =
            packed_.scale.data() + (scale * parts_ + part) * kernels_.packed_scales_bytes;
      }
      run(band, channels,
          src + (reduce.src_per_block ? channels[0].block * lanes_ : 0) + batch_row);
    }
  }
}

void Reducer::run_matrix(const Reduce& reduce) {
  const Uop* const uops = &buffers_.uop[reduce.uop_begin];
  MatrixOperands operands{.first = uops,
                          .end = uops + reduce.uop_count,
                          .block = block_,
                          .entry_bytes = lanes_ * kernels_.packed_input_bytes,
                          .tile_bytes = parts_ * parts_ * kernels_.packed_square_bytes};
  for_each_band(
      reduce, 0, reduce.columns, [&](const Band& band, const auto& channels, int64_t src) {
        operands.packed_inp = packed_.inp.data() + src * kernels_.packed_input_bytes;
        for (int i = 0; i < band.vectors; ++i) {
          // Counted in vectors of outputs, each of which has a row of squares.
          const int64_t row =
              (reduce.wgt + channels[i].block * reduce.wgt_block) * parts_ + channels[i].part;
          operands.packed_wgt[i] = packed_.wgt.data() + row * parts_ * kernels_.packed_square_bytes;
          operands.row_sums[i] = packed_.row_sums.data() + row * kernels_.width;
        }
        kernels_.matrix(band, operands);
      });
}

void Reducer::run_window(const Reduce& reduce) {
  const int64_t count =
      reduce.kind == Reduce::Kind::maximum ? reduce.taps : transpose_weights(reduce);
  find_taps(reduce, count);
  for (int64_t first = 0, end = 0; first < reduce.columns; first = end) {
    end = reduce.columns;
    taps_.clear();
    for (const TapSpan& span : spans_) {
      if (span.first > first) {
        end = std::min(end, span.first);
      } else if (span.end > first) {
        end = std::min(end, span.end);
        taps_.push_back(span.tap);
      }
    }
    WindowOperands operands{.first = taps_.data(),
                            .end = taps_.data() + taps_.size(),
                            .has_blanks = std::ssize(taps_) < count};
    for_each_band(reduce, first, end, [&](const Band& band, const auto& channels, int64_t src) {
      operands.inp = buffers_.inp.data() + src + channels[0].part * kernels_.width;
      operands.weights = tap_weights_.data();
      operands.channel = channels[0].block * block_ + channels[0].part * kernels_.width;
      kernels_.window(band, operands);
    });
  }
}

/// Returns the number of taps up to the last that has a weight.
int64_t Reducer::transpose_weights(const Reduce& reduce) {
  const int64_t size = block_;
  const auto tile_of = [&](int64_t block) {
    return &buffers_.wgt[(reduce.wgt + block * reduce.wgt_block) * size * size];
  };
  int64_t count = 0;
  for (int64_t block = 0; block < (reduce.wgt_block == 0 ? 1 : reduce.blocks); ++block) {
    const int8_t* const tile = tile_of(block);
    for (const int8_t* row = tile; row != tile + size * size; row += size) {
      int64_t end = size;
      while (end > count && row[end - 1] == 0) --end;
      count = end;
    }
  }
  tap_weights_.resize(std::max(std::ssize(tap_weights_), count * reduce.blocks * size));
  int8_t* to = tap_weights_.data();
  for (int64_t k = 0; k < count; ++k) {
    for (int64_t block = 0; block < reduce.blocks; ++block) {
      const int8_t* const column = tile_of(block) + k;
      for (int64_t n = 0; n < size; ++n) *to++ = column[n * size];
    }
  }
  return count;
}

void Reducer::find_taps(const Reduce& reduce, int64_t count) {
  const int64_t period = reduce.uop_count;
  const int64_t live_steps = reduce.live_row_steps();
  spans_.clear();
  for (int64_t k = 0; k < count; ++k) {
    // In column c, the tap holds the input of step lead - k + c * period.
    const int64_t first = k > reduce.lead ? ceil_div(k - reduce.lead, period) : 0;
    const int64_t step = reduce.lead - k + first * period;
    if (step >= live_steps) continue;
    const Uop& uop = buffers_.uop[reduce.uop_begin + step % period];
    if (is_blank(uop)) continue;
    const int64_t src = (step / period - first) * reduce.src_factors.inner + uop.src;
    spans_.push_back({.tap = {src * lanes_, k * reduce.blocks * block_},
                      .first = first,
                      .end = first + ceil_div(live_steps - step, period)});
  }
}

}  // namespace vtakit::kernels
