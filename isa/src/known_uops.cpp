#include "known_uops.hpp"

#include <algorithm>

#include "vtakit/isa/footprint.hpp"

namespace vtakit::checker {

KnownUops::KnownUops(const Program& program)
    : program_(program),
      uops_(program.config.depth(MemoryType::uop)),
      known_(uops_.size()),
      stored_(ceil_div(std::ssize(program.memory), uop_bytes)) {
  if (!program.buffers) return;
  const SavedBuffer& saved = (*program.buffers)[MemoryType::uop];
  known_ = saved.defined;
  decode_uops(saved.contents.data(), uops_, program.config);
}

void KnownUops::follow(const Operation& operation) {
  if (const auto store = store_of(operation)) mark(*store);
  if (const auto load = load_of(operation); load && load->type == MemoryType::uop) fill(*load);
}

void KnownUops::mark(const Store& store) {
  const MemoryRows rows = memory_rows(store, program_.config);
  for (int64_t y = 0; y < rows.count; ++y) {
    const int64_t first = (rows.address + y * rows.stride) / uop_bytes;
    const int64_t end = ceil_div(rows.address + y * rows.stride + rows.row_bytes, uop_bytes);
    std::fill_n(stored_.begin() + first, end - first, true);
  }
}

void KnownUops::fill(const Load& load) {
  for (int64_t x = 0; x < load.memory_elements(); ++x) {
    const int64_t element = load.dram_base + x;
    const bool computed = stored_[element];
    any_computed_ |= computed;
    known_[load.sram_base + x] = !computed;
    uops_[load.sram_base + x] =
        computed ? Uop{} : uop_at(&program_.memory[element * uop_bytes], program_.config);
  }
}

}  // namespace vtakit::checker
