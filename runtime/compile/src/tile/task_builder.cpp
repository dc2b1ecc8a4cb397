#include "tile/task_builder.hpp"

#include <ranges>
#include <set>

#include "reach.hpp"
#include "vtakit/isa/program.hpp"

namespace vtakit::compiler {

ArrayId TaskBuilder::add_constants(std::string_view what, MemoryType type,
                                   std::span<const uint8_t> contents) {
  TiledLayer& layer = launch_.layers.back();
  const auto id = static_cast<ArrayId>(launch_.arrays.size());
  launch_.arrays.push_back({short_name(layer.name) + '.' + std::string(what), type});
  layer.constants.push_back(id);
  std::ranges::copy(contents,
                    extend(id, std::ssize(contents) / config_.element_bytes(type)).bytes.begin());
  return id;
}

TaskBuilder::NewElements TaskBuilder::extend(ArrayId constants, int64_t elements) {
  Array& array = launch_[constants];
  const int64_t element_bytes = config_.element_bytes(array.type);
  const int64_t first = round_up(array.elements, ceil_div(config_.bus_bytes(), element_bytes));
  constant_bytes_ += (first + elements - array.elements) * element_bytes;
  check_limit(constant_bytes_, max_memory_bytes, "bytes of device memory");
  array.elements = first + elements;
  array.constants.resize(array.elements * element_bytes);
  return {{constants, {.first_element = first, .run_length = elements}},
          std::span(array.constants).subspan(first * element_bytes)};
}

void TaskBuilder::set_table(const std::optional<Lookup>& table) {
  table_.reset();
  if (table) table_ = add_constants("table", MemoryType::table, table->table);
}

void TaskBuilder::begin_group(PerRole<Slots> slots) {
  if (table_) slots[Role::table] = {config_.depth(MemoryType::table), 1};
  launch_.layers.back().groups.push_back({slots});
}

void TaskBuilder::begin_task(const Tile& tile) {
  std::vector<TileTask>& tasks = launch_.layers.back().groups.back().tasks;
  // The tasks of a group are much alike.
  const std::size_t steps = tasks.empty() ? 0 : tasks.back().steps.size();
  tasks.push_back({tile});
  task().steps.reserve(steps);
  task_locals_ = {};
  if (table_) load(Role::table, {*table_});
}

void TaskBuilder::begin_epilogue() {
  if (table_) throw InternalError("a layer with a table does not use the output stage");
  task().epilogue = task().steps.size();
}

Local TaskBuilder::load(Role role, const ArrayPart& part) {
  const Local local{role, task_locals_[role]++};
  load(local, buffer_of(role), part);
  return local;
}

void TaskBuilder::load(Local to, MemoryType type, const ArrayPart& part) {
  Array& array = launch_[part.array];
  array.alignment =
      std::max(array.alignment, config_.element_bytes(type) / config_.element_bytes(array.type));
  task().steps.emplace_back(LoadStep{type, to, part});
}

void TaskBuilder::clear(const LoopNest& loops, Local dst) {
  add_instruction(ComputeStep{Gemm{loops, {}, /*reset=*/true}, intern(std::array{Uop{}}), dst});
}

void TaskBuilder::gemm(const Gemm& loops, std::span<const Uop> uops, Local dst, Local src,
                       Local wgt, const Remark& remark) {
  if (!uops.empty()) add_instruction(ComputeStep{loops, intern(uops), dst, src, wgt, remark});
}

void TaskBuilder::alu(const Alu& loops, std::span<const Uop> uops, Local dst,
                      std::optional<Local> src, const Remark& remark) {
  if (!uops.empty()) add_instruction(ComputeStep{loops, intern(uops), dst, src, {}, remark});
}

void TaskBuilder::reduce(ExtendedStep step, std::span<const Uop> uops) {
  if (step.loops.kind != Reduce::Kind::matrix) return add_reduce(step, uops);
  const Uop most = largest_uop(config_);
  while (!uops.empty()) {
    const Uop first = uops.front();
    std::vector<Uop> offsets;
    for (const Uop& uop : uops.first(std::min(std::ssize(uops), longest_reduce_list(config_)))) {
      const Uop offset{uop.dst, uop.src - first.src, uop.wgt - first.wgt};
      if (offset.src < 0 || offset.src > most.src || offset.wgt < 0 || offset.wgt > most.wgt) break;
      offsets.push_back(offset);
    }
    ExtendedStep part = step;
    part.loops.src += first.src;
    part.loops.wgt += first.wgt;
    add_reduce(part, offsets);
    step.loops.clear = false;
    uops = uops.subspan(offsets.size());
  }
}

void TaskBuilder::add_reduce(ExtendedStep step, std::span<const Uop> uops) {
  step.uops = intern(uops);
  step.loops.uop_count = std::ssize(uops);
  if (step.loops.result == Reduce::Result::byte) give_bytes(step);
  add_instruction(step);
}

void TaskBuilder::give_bytes(ExtendedStep& step) const {
  step.loops.result = table_ ? Reduce::Result::table : Reduce::Result::byte;
  if (table_) step.table = Local{Role::table};
}

void TaskBuilder::clear_first_sums() {
  std::set<int64_t> begun;
  for (Step& step : task().steps) {
    if (auto* reduce = std::get_if<ExtendedStep>(&step)) {
      reduce->loops.clear = begun.insert(reduce->loops.dst).second;
    }
  }
}

void TaskBuilder::rescale_last_sums(Local scales, bool per_block) {
  const int64_t blocks = task().tile.blocks.count;
  std::set<int64_t> ended;
  for (Step& step : std::views::reverse(task().steps)) {
    auto* reduce = std::get_if<ExtendedStep>(&step);
    if (reduce == nullptr || !ended.insert(reduce->loops.dst).second) continue;
    reduce->scale = scales;
    give_bytes(*reduce);
    reduce->loops.scale = per_block ? reduce->loops.dst % blocks : 0;
    reduce->loops.scale_per_block = per_block;
  }
}

void TaskBuilder::store(Local from, const ArrayPart& part) {
  add_instruction(StoreStep{from, part});
}

UopListId TaskBuilder::intern(std::span<const Uop> uops) {
  if (const auto known = known_lists_.find(uops); known != known_lists_.end()) return known->second;
  const auto id = static_cast<UopListId>(launch_.uop_lists.size());
  known_lists_.emplace(launch_.uop_lists.emplace_back(uops.begin(), uops.end()), id);
  return id;
}

void TaskBuilder::add_instruction(const Step& step) {
  check_limit(++least_instructions_, max_instructions, "instructions");
  task().steps.push_back(step);
}

}  // namespace vtakit::compiler
