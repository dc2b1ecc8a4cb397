#include "fixed_uops.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "vtakit/isa/footprint.hpp"

namespace vtakit::backends {

bool has_fixed_uops(std::span<const Instruction> stream, const Config& config) {
  // Compute both loads and uses uops, so the stream's order is that of any run.
  std::vector<uint8_t> is_loaded(config.depth(MemoryType::uop));
  const auto are_loaded = [&](int64_t begin, int64_t end) {
    return std::memchr(&is_loaded[begin], 0, end - begin) == nullptr;
  };
  Access sources{Space::dram, std::numeric_limits<int64_t>::max(), 0};
  const auto follow = Overloaded{
      [&](const Load& any) {
        if (any.type != MemoryType::uop) return true;
        const Load load = effective(any);
        if (load.memory_elements() == 0) return true;
        std::fill_n(&is_loaded[load.sram_base], load.memory_elements(), 1);
        const MemoryRows row = memory_rows(load, config);
        sources.begin = std::min(sources.begin, row.address);
        sources.end = std::max(sources.end, row.address + row.row_bytes);
        return true;
      },
      [&](const OneOf<Gemm, Alu> auto& loop) {
        return loop.steps() == 0 || are_loaded(loop.uop_begin, loop.uop_end);
      },
      [&](const Reduce& reduce) {
        return reduce.steps() == 0 || are_loaded(reduce.uop_begin, reduce.uop_end());
      },
      [](const OneOf<Store, Finish, Unassigned> auto&) { return true; },
  };
  for (const Instruction& instruction : stream) {
    if (!std::visit(follow, instruction.operation)) return false;
  }

  return std::ranges::none_of(stream, [&](const Instruction& instruction) {
    const auto store = store_of(instruction.operation);
    if (!store || store->memory_elements() == 0) return false;
    const MemoryRows rows = memory_rows(*store, config);
    return sources.conflicts_with({Space::dram, rows.address,
                                   rows.address + (rows.count - 1) * rows.stride + rows.row_bytes,
                                   true});
  });
}

}  // namespace vtakit::backends
