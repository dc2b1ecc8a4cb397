#include "vtakit/isa/footprint.hpp"

#include <algorithm>
#include <iterator>

#include "entry_set.hpp"
#include "reduce_footprint.hpp"

namespace vtakit {
namespace footprints {
namespace {

using Accesses = std::vector<Access>;

Footprint transfer_footprint(const Transfer& transfer, const Config& config, bool to_memory) {
  Footprint accesses;
  if (transfer.buffer_entries() > 0) {
    const Space buffer = footprint_space(space_of(transfer.type));
    accesses.push_back(
        {buffer, transfer.sram_base, transfer.sram_base + transfer.buffer_entries(), !to_memory});
  }
  if (const MemoryRows rows = memory_rows(transfer, config); rows.bytes() > 0) {
    const int64_t end = rows.address + (rows.count - 1) * rows.stride + rows.row_bytes;
    accesses.push_back({Space::dram, rows.address, end, to_memory});
  }
  return accesses;
}

std::span<const Uop> uops_of(const LoopNest& loop, std::span<const Uop> buffer) {
  return buffer.subspan(loop.uop_begin, loop.uop_end - loop.uop_begin);
}

/// The least and the greatest of each field.
struct UopBounds {
  explicit UopBounds(std::span<const Uop> uops) : lowest(uops.front()), highest(lowest) {
    // In one pass and without branches, since every back end does this for every loop.
    for (const auto& [dst, src, wgt] : uops) {
      lowest = {std::min(lowest.dst, dst), std::min(lowest.src, src), std::min(lowest.wgt, wgt)};
      highest = {std::max(highest.dst, dst), std::max(highest.src, src),
                 std::max(highest.wgt, wgt)};
    }
  }

  Uop lowest;
  Uop highest;
};

Access range_around(const LoopNest& loop, const UopBounds& uops, const LoopOperand& operand) {
  const int64_t reach =
      (loop.iter_out - 1) * operand.factors.outer + (loop.iter_in - 1) * operand.factors.inner;
  return {operand.space, uops.lowest.*operand.field, uops.highest.*operand.field + reach + 1};
}

Footprint loop_footprint(const LoopNest& loop, const LoopOperands& operands,
                         std::span<const Uop> buffer) {
  Footprint accesses;
  if (loop.steps() == 0) return accesses;
  accesses.push_back({Space::uop, loop.uop_begin, loop.uop_end, false});
  if (loop.uop_end > std::ssize(buffer)) return accesses;
  const UopBounds uops(uops_of(loop, buffer));
  Access results = range_around(loop, uops, operands.dst);
  results.writes = true;
  accesses.push_back(results);
  if (operands.src) accesses.push_back(range_around(loop, uops, *operands.src));
  if (operands.wgt) accesses.push_back(range_around(loop, uops, *operands.wgt));
  return accesses;
}

/// The entries that an operand takes, as ascending runs.
Accesses entries_of(const LoopNest& loop, std::span<const Uop> uops, const LoopOperand& operand) {
  EntrySet entries(range_around(loop, UopBounds(uops), operand));
  for (const Uop& uop : uops) entries.take(uop.*operand.field);
  entries.repeat(loop.iter_in, operand.factors.inner);
  entries.repeat(loop.iter_out, operand.factors.outer);
  return std::move(entries).runs();
}

Accesses exact_loop_footprint(const LoopNest& loop, const LoopOperands& operands,
                              std::span<const Uop> buffer) {
  if (loop.steps() == 0) return {};
  const Accesses results = entries_of(loop, uops_of(loop, buffer), operands.dst);
  Accesses accesses{{Space::uop, loop.uop_begin, loop.uop_end}};
  if (operands.reads_dst) std::ranges::copy(results, std::back_inserter(accesses));
  for (const auto& source : operands.sources()) {
    if (!source) continue;
    std::ranges::copy(entries_of(loop, uops_of(loop, buffer), *source),
                      std::back_inserter(accesses));
  }
  for (const Space space : {Space::acc, Space::out}) {
    for (const Access& run : results) accesses.push_back({space, run.begin, run.end, true});
  }
  return accesses;
}

Accesses exact_transfer_footprint(const Transfer& transfer, const Config& config, bool to_memory) {
  if (transfer.buffer_entries() == 0) return {};
  Accesses accesses;
  const MemoryRows rows = memory_rows(transfer, config);
  for (int64_t y = 0; y < rows.count; ++y) {
    const int64_t address = rows.address + y * rows.stride;
    if (y == 0 || rows.stride > rows.row_bytes) {
      accesses.push_back({Space::dram, address, 0, to_memory});
    }
    accesses.back().end = address + rows.row_bytes;
  }
  const Space buffer = space_of(transfer.type);
  accesses.insert(
      to_memory ? accesses.begin() : accesses.end(),
      {buffer, transfer.sram_base, transfer.sram_base + transfer.buffer_entries(), !to_memory});
  return accesses;
}

}  // namespace
}  // namespace footprints

Module writer_of(Space space) {
  return space == Space::dram ? Module::store : description_of(memory_type_of(space)).writer;
}

[[gnu::flatten]] Footprint footprint(const Operation& operation, const Config& config,
                                     std::span<const Uop> uops) {
  return std::visit(
      Overloaded{
          [&](const Load& load) {
            return footprints::transfer_footprint(effective(load), config, false);
          },
          [&](const Store& store) {
            return footprints::transfer_footprint(effective(store), config, true);
          },
          [&](const OneOf<Gemm, Alu> auto& loop) {
            return footprints::loop_footprint(loop, loop_operands(loop), uops);
          },
          [&](const Reduce& reduce) { return footprints::reduce_footprint(reduce, uops); },
          [](const OneOf<Finish, Unassigned> auto&) { return Footprint(); },
      },
      operation);
}

std::vector<Access> exact_footprint(const Operation& operation, const Config& config,
                                    std::span<const Uop> uops) {
  return std::visit(
      Overloaded{
          [&](const Load& load) {
            return footprints::exact_transfer_footprint(effective(load), config, false);
          },
          [&](const Store& store) {
            return footprints::exact_transfer_footprint(effective(store), config, true);
          },
          [&](const OneOf<Gemm, Alu> auto& loop) {
            return footprints::exact_loop_footprint(loop, loop_operands(loop), uops);
          },
          [&](const Reduce& reduce) { return footprints::exact_reduce_footprint(reduce, uops); },
          [](const OneOf<Finish, Unassigned> auto&) { return std::vector<Access>(); },
      },
      operation);
}

bool writes_to(const Operation& operation, const Config& config, std::span<const Uop> uops,
               Space space, int64_t place) {
  const auto hits = [place](std::span<const Access> accesses, Space within) {
    const Access read{within, place, place + 1};
    return std::ranges::any_of(accesses,
                               [&](const Access& access) { return access.conflicts_with(read); });
  };
  // The first test is much the quicker.
  return hits(footprint(operation, config, uops), footprint_space(space)) &&
         hits(exact_footprint(operation, config, uops), space);
}

MemoryRows memory_rows(const Transfer& transfer, const Config& config) {
  const int64_t element = config.element_bytes(transfer.type);
  return {transfer.dram_base * element, transfer.y_size, transfer.x_size * element,
          transfer.x_stride * element};
}

std::optional<OutLane> stored_from(const Operation& operation, const Config& config,
                                   int64_t address) {
  const std::optional<Store> store = store_of(operation);
  if (!store) return std::nullopt;
  const MemoryRows rows = memory_rows(*store, config);
  const int64_t offset = address - rows.address;
  if (rows.bytes() == 0 || offset < 0) return std::nullopt;
  const int64_t y =
      rows.stride > 0 ? std::min(offset / rows.stride, rows.count - 1) : rows.count - 1;
  const int64_t x = offset - y * rows.stride;
  if (x >= rows.row_bytes) return std::nullopt;
  return OutLane{store->sram_base + y * store->x_size + x / config.lanes(), x % config.lanes()};
}

}  // namespace vtakit
