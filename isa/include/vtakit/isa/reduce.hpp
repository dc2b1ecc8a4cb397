#pragma once

// REDUCE, the instruction that ISA=vtax adds. docs/vtax.md has its meaning.

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "vtakit/isa/codes.hpp"
#include "vtakit/isa/uop.hpp"

namespace vtakit {

inline constexpr int64_t max_reduce_blocks = 1023;
inline constexpr int64_t max_reduce_uops = 8191;
/// Of rows and columns, and of each base and factor but `scale`.
inline constexpr int64_t max_reduce_size = 65535;
/// Of `lead`, `trail` and `taps`.
inline constexpr int64_t max_reduce_lead = 255;
/// `wide` shifts a term left by so many bits.
inline constexpr int wide_shift = 16;

/// Computes a tile of ACC, [row][column][block], and may pass each entry through the output stage.
struct Reduce {
  /// The values of both are those of their fields.
  enum class Kind : uint8_t { matrix, window, maximum, product };
  enum class Result : uint8_t { sum, scaled, byte, table };

  Kind kind = Kind::matrix;
  Result result = Result::sum;
  bool clear = false;
  bool wide = false;
  int64_t table = 0;
  int64_t uop_begin = 0;
  int64_t uop_count = 0;
  int64_t blocks = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t dst = 0;
  int64_t src = 0;
  int64_t wgt = 0;
  int64_t scale = 0;
  /// Outer is the row, and inner the column.
  Factors dst_factors;
  Factors src_factors;
  int64_t wgt_block = 0;
  bool src_per_block = false;
  bool scale_per_block = false;
  int64_t zero_point = 0;
  int64_t lead = 0;
  int64_t trail = 0;
  int64_t taps = 0;
  /// Illegal if set. They are named after their bits.
  bool spare_15 = false;
  bool spare_47 = false;

  bool uses_window() const { return kind != Kind::matrix; }
  /// Its steps count as GEMM's do, and otherwise as the ALU's.
  bool counts_as_gemm() const { return kind == Kind::matrix || kind == Kind::window; }
  bool reads_scale() const { return result != Result::sum; }
  bool writes_out() const { return result == Result::byte || result == Result::table; }

  int64_t row_steps() const {
    if (columns == 0 || uop_count == 0) return 0;
    return uses_window() ? lead + 1 + (columns - 1) * uop_count : columns * uop_count;
  }
  /// Those before the trail.
  int64_t live_row_steps() const {
    return std::max<int64_t>(row_steps() - (uses_window() ? trail : 0), 0);
  }
  /// 0 if it only moves tokens.
  int64_t steps() const { return blocks * rows * row_steps(); }
  /// Past the last uop that a step takes. A short row may end before its uops do.
  int64_t uop_end() const { return uop_begin + std::min(uop_count, row_steps()); }

  bool operator==(const Reduce&) const = default;
};

/// In a REDUCE, such a uop stands for padding.
constexpr bool is_blank(const Uop& uop) { return uop.dst != 0; }

struct ReduceCodeDescription {
  std::string_view name;
};

constexpr ReduceCodeDescription description_of(Reduce::Kind kind) {
  switch (kind) {
    case Reduce::Kind::matrix: return {"MATRIX"};
    case Reduce::Kind::window: return {"WINDOW"};
    case Reduce::Kind::maximum: return {"MAXIMUM"};
    case Reduce::Kind::product: return {"PRODUCT"};
  }
  return {};
}

constexpr ReduceCodeDescription description_of(Reduce::Result result) {
  switch (result) {
    case Reduce::Result::sum: return {"SUM"};
    case Reduce::Result::scaled: return {"SCALED"};
    case Reduce::Result::byte: return {"BYTE"};
    case Reduce::Result::table: return {"TABLE"};
  }
  return {};
}

inline constexpr int reduce_kind_bits = 3;
inline constexpr int reduce_result_bits = 2;
inline constexpr auto all_reduce_kinds = assigned_codes<Reduce::Kind, reduce_kind_bits>();
inline constexpr auto all_reduce_results = assigned_codes<Reduce::Result, reduce_result_bits>();

/// Empty for a code that is not assigned.
constexpr std::string_view name_of(Reduce::Kind kind) { return description_of(kind).name; }
constexpr std::string_view name_of(Reduce::Result result) { return description_of(result).name; }

/// One step of a REDUCE, with the entries that it touches.
struct ReduceStep {
  int64_t block = 0;
  int64_t row = 0;
  /// From the start of its row.
  int64_t in_row = 0;
  int64_t uop = 0;
  /// None if the step is blank.
  std::optional<int64_t> src;
  /// None if it multiplies nothing.
  std::optional<int64_t> wgt;
  /// The entry whose term it completes, if it does.
  std::optional<int64_t> dst;
  /// None unless that entry goes through the output stage.
  std::optional<int64_t> scale;
};

/// Step `number` of a REDUCE that is in range, given the uop buffer.
ReduceStep reduce_step(const Reduce& reduce, int64_t number, std::span<const Uop> uops);

}  // namespace vtakit
