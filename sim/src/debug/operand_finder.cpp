#include "debug/operand_finder.hpp"

namespace vtakit::debug {

std::optional<int64_t> source_address(const Load& load, int64_t entry, const Config& config) {
  const int64_t y = (entry - load.sram_base) / load.padded_width() - load.pad_top;
  const int64_t x = (entry - load.sram_base) % load.padded_width() - load.pad_left;
  if (y < 0 || y >= load.y_size || x < 0 || x >= load.x_size) return std::nullopt;
  return (load.dram_base + y * load.x_stride + x) * config.element_bytes(load.type);
}

Derivation::Operand OperandFinder::find(MemoryType type, int64_t entry, int64_t row, int64_t size) {
  note_new_loads();
  const auto values = replay_.buffers().bytes(type, entry, entry + 1).subspan(row * size, size);
  Derivation::Operand result{entry, row, {values.begin(), values.end()}};
  if (const auto loader = loaders_.find({type, entry}); loader != loaders_.end()) {
    result.loader = loader->second;
    result.address = source_address(load_at(loader->second), entry, replay_.program().config);
    if (result.address) *result.address += row * size;
  }
  return result;
}

Load OperandFinder::load_at(int64_t index) const {
  return *load_of(replay_.stream()[index].operation);
}

void OperandFinder::note_new_loads() {
  for (; noted_ < replay_.position().done; ++noted_) {
    const int64_t index = replay_.schedule().order[noted_];
    if (module_of(replay_.stream()[index].operation) != Module::load) continue;
    const Load load = load_at(index);
    for (int64_t i = 0; i < load.buffer_entries(); ++i) {
      loaders_[{load.type, load.sram_base + i}] = index;
    }
  }
}

}  // namespace vtakit::debug
