#include "driver/relocation.hpp"

#include <algorithm>

namespace vtakit::driver {
namespace {

/// Rows of `whole` without the pads above and below.
Transfer rows_of(const Transfer& whole, int64_t first, int64_t count) {
  Transfer rows = whole;
  rows.sram_base += (whole.pad_top + first) * whole.padded_width();
  rows.dram_base += first * whole.x_stride;
  rows.y_size = count;
  rows.pad_top = rows.pad_bottom = 0;
  return rows;
}

/// Elements of a single row, with the pads of the ends that they reach.
Transfer columns_of(const Transfer& row, int64_t first, int64_t count) {
  Transfer columns = row;
  if (first > 0) {
    columns.sram_base += row.pad_left + first;
    columns.pad_left = 0;
  }
  if (first + count < row.x_size) columns.pad_right = 0;
  columns.dram_base += first;
  columns.x_size = count;
  return columns;
}

/// Parts of `whole` without the pads above and below, each within one piece of so many elements.
std::vector<Transfer> cut_at_pieces(const Transfer& whole, int64_t piece) {
  std::vector<Transfer> parts;
  for (int64_t y = 0; y < whole.y_size; y += parts.back().y_size) {
    const Transfer row = rows_of(whole, y, 1);
    if (const int64_t spare = piece - row.dram_base % piece - row.x_size; spare >= 0) {
      const int64_t fitting = whole.x_stride > 0 ? spare / whole.x_stride + 1 : whole.y_size;
      parts.push_back(rows_of(whole, y, std::min(fitting, whole.y_size - y)));
      continue;
    }
    for (int64_t x = 0; x < row.x_size; x += parts.back().x_size) {
      parts.push_back(
          columns_of(row, x, std::min(row.x_size - x, piece - (row.dram_base + x) % piece)));
    }
  }
  return parts;
}

/// A part of whole rows can take the pads beside it. Otherwise they are a transfer without rows.
void add_pads_above_and_below(const Transfer& whole, std::vector<Transfer>& parts) {
  const auto pads_alone = [&](int64_t row) {
    Transfer pads = rows_of(whole, row, 0);
    pads.dram_base = 0;
    return pads;
  };
  if (whole.pad_top > 0) {
    if (parts.empty() || parts.front().x_size < whole.x_size) {
      parts.insert(parts.begin(), pads_alone(0));
    }
    parts.front().sram_base = whole.sram_base;
    parts.front().pad_top = whole.pad_top;
  }
  if (whole.pad_bottom > 0) {
    if (parts.empty() || parts.back().x_size < whole.x_size) {
      parts.push_back(pads_alone(whole.y_size));
    }
    parts.back().pad_bottom = whole.pad_bottom;
  }
}

}  // namespace

std::vector<Transfer> relocate(const Transfer& transfer, const Config& config,
                               std::span<const uint32_t> pieces) {
  if (transfer.buffer_entries() == 0) return {transfer};
  const int64_t element = config.element_bytes(transfer.type);
  const int64_t piece = max_allocation_bytes / element;
  std::vector<Transfer> parts = cut_at_pieces(transfer, piece);
  add_pads_above_and_below(transfer, parts);
  for (Transfer& part : parts) {
    part.dram_base = pieces[part.dram_base / piece] / element + part.dram_base % piece;
  }
  return parts;
}

}  // namespace vtakit::driver
