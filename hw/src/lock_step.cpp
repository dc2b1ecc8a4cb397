#include "lock_step.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "vtakit/isa/disassembly.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit::rtl {
namespace {

template <class Lanes>
std::optional<Divergence::Value> first_difference(MemoryType buffer, int64_t entry, int64_t lanes,
                                                  const Lanes& rtl, const Lanes& model) {
  const auto* found = &rtl[entry * lanes];
  const auto* wanted = &model[entry * lanes];
  if (std::equal(found, found + lanes, wanted)) return std::nullopt;
  const int64_t lane = std::mismatch(found, found + lanes, wanted).first - found;
  return Divergence::Value{buffer, entry, lane, std::nullopt, found[lane], wanted[lane]};
}

std::string describe(const Divergence::Value& value, bool written) {
  std::string place =
      fmt::format("{} entry {}, lane {}", name_of(value.buffer), value.entry, value.lane);
  if (value.address) {
    place = fmt::format("address {:#x} ({})", *value.address,
                        value.entry >= 0 ? "from " + place : "outside its rows");
  }
  return fmt::format("{}: RTL {}{}, model {}", place, value.rtl, written ? "" : " (not written)",
                     value.model);
}

}  // namespace

LockStep::LockStep(const Config& config, KernelSet kernels, bool observed)
    : observed_(observed), executor_(make_executor(config, kernels)), shadow_(config) {
  for (const MemoryType buffer : all_buffers) {
    logs_[buffer] = WriteLog(config.depth(buffer));
  }
}

Probes LockStep::begin(const Program& program, const ValidStream& stream, const Bytes& rtl_memory) {
  ++launch_;
  program_ = &program;
  stream_ = &stream;
  rtl_memory_ = &rtl_memory;
  memory_ = program.memory;
  queues_ = {};
  retired_ = {};
  tokens_ = program.tokens;
  executed_ = 0;
  for (int64_t index = 0; index < std::ssize(stream.instructions); ++index) {
    const Module module = module_of(stream.instructions[index].operation);
    if (observed_ || module == Module::store) queues_[module].push_back(index);
  }
  if (!observed_) retire_whole_stores(0, false);
  return {
      [this](int64_t address, int64_t cycle) {
        written_.push_back({address, cycle});
        if (!observed_) retire_whole_stores(cycle, false);
      },
      std::bind_front(&LockStep::record, this),
      std::bind_front(&LockStep::retire, this),
  };
}

void LockStep::end(int64_t cycle) {
  if (!observed_) retire_whole_stores(cycle, true);
  for (const Module module : executing_modules) {
    if (next_for(module)) fail("the RTL was done without it", cycle);
  }
  const int64_t last = std::ssize(stream_->instructions) - 1;
  if (!written_.empty()) {
    fail("the RTL wrote to memory after its last STORE", written_.front().cycle,
         queues_[Module::store].empty() ? last : queues_[Module::store].back());
  }
  for (const MemoryType buffer : all_buffers) {
    if (logs_[buffer].entries().empty()) continue;
    const int64_t entry = logs_[buffer].entries().front();
    fail(fmt::format("the RTL wrote {} entry {} after its module's last instruction",
                     name_of(buffer), entry),
         logs_[buffer].cycle_of(entry).value_or(cycle));
  }
  while (!observed_ && executed_ < stream_->schedule.order.size()) {
    execute(stream_->schedule.order[executed_++]);
  }
}

std::optional<int64_t> LockStep::next_for(Module module) const {
  if (retired_[module] == queues_[module].size()) return std::nullopt;
  return queues_[module][retired_[module]];
}

void LockStep::record(MemoryType buffer, int64_t entry, const uint8_t* element, int64_t cycle) {
  const Config& config = executor_->config();
  if (entry >= config.depth(buffer)) {
    fail(fmt::format("the RTL wrote {} entry {}, which does not exist", name_of(buffer), entry),
         cycle, next_for(description_of(buffer).writer));
  }
  logs_[buffer].record(entry, cycle);
  shadow_.set(buffer, entry, element, config);
}

void LockStep::retire(Module module, int64_t index, int64_t cycle) {
  if (next_for(module) != index) {
    fail(fmt::format("the RTL's {} module retired instruction {} out of turn", name_of(module),
                     index),
         cycle, next_for(module));
  }
  // An instruction that ran too early would make the same mistake on both sides.
  for (const TokenQueue queue : token_queues) {
    if (pops(stream_->instructions[index], queue) && tokens_[queue]-- == 0) {
      fail(fmt::format("the RTL retired it without waiting for its token from {}",
                       name_of(producer(queue))),
           cycle, index);
    }
    if (pushes(stream_->instructions[index], queue)) ++tokens_[queue];
  }
  execute(index);
  for (const MemoryType buffer : all_buffers) {
    if (description_of(buffer).writer == module) compare_buffer(buffer, index, cycle);
  }
  if (module == Module::store) compare_memory(index, cycle);
  ++retired_[module];
}

void LockStep::retire_whole_stores(int64_t cycle, bool all) {
  for (; const auto index = next_for(Module::store); ++retired_[Module::store]) {
    const Store store = *store_of(stream_->instructions[*index].operation);
    if (!all && std::ssize(written_) < store.memory_elements() * executor_->config().lanes()) {
      return;
    }
    do {
      execute(stream_->schedule.order[executed_]);
    } while (stream_->schedule.order[executed_++] != *index);
    compare_memory(*index, cycle);
  }
}

void LockStep::execute(int64_t index) {
  executor_->execute({index, stream_->instructions[index]}, memory_);
}

std::optional<Divergence::Value> LockStep::difference_at(MemoryType buffer, int64_t entry) const {
  const Config& config = executor_->config();
  const Buffers& model = executor_->buffers();
  switch (space_of(buffer)) {
    case Space::uop:
      if (shadow_.uop[entry] == model.uop[entry]) return std::nullopt;
      return Divergence::Value{.buffer = buffer,
                               .entry = entry,
                               .lane = 0,
                               .rtl = encode(shadow_.uop[entry], config),
                               .model = encode(model.uop[entry], config)};
    case Space::wgt:
      return first_difference(buffer, entry, model.tile_size, shadow_.wgt, model.wgt);
    case Space::inp: return first_difference(buffer, entry, model.lanes, shadow_.inp, model.inp);
    case Space::acc: return first_difference(buffer, entry, model.lanes, shadow_.acc, model.acc);
    case Space::out: return first_difference(buffer, entry, model.lanes, shadow_.out, model.out);
    case Space::scale:
      return first_difference(buffer, entry, model.scale_size, shadow_.scale, model.scale);
    case Space::table:
      return first_difference(buffer, entry, table_bytes, shadow_.table, model.table);
    case Space::dram: break;
  }
  throw InternalError("a memory type goes to no buffer");
}

// The two sides agreed before this instruction, and only its module writes this buffer.
void LockStep::compare_buffer(MemoryType buffer, int64_t index, int64_t cycle) {
  WriteLog& log = logs_[buffer];
  const auto compare = [&](int64_t entry) {
    if (const auto value = difference_at(buffer, entry)) {
      fail(describe(*value, log.cycle_of(entry).has_value()), log.cycle_of(entry).value_or(cycle),
           index, value);
    }
  };
  for (const int64_t entry : log.entries()) compare(entry);
  for (const Access& access : footprint(stream_->instructions[index].operation, executor_->config(),
                                        executor_->buffers().uop)) {
    if (!access.writes || access.space != footprint_space(space_of(buffer))) continue;
    for (int64_t entry = access.begin; entry < access.end; ++entry) compare(entry);
  }
  log.clear();
}

void LockStep::compare_memory(int64_t index, int64_t cycle) {
  const Store store = *store_of(stream_->instructions[index].operation);
  const MemoryRows rows = memory_rows(store, executor_->config());
  const auto compare = [&](int64_t address, std::optional<int64_t> written_at) {
    if ((*rtl_memory_)[address] == memory_[address]) return;
    Divergence::Value value{.buffer = store.type,
                            .address = address,
                            .rtl = static_cast<int8_t>((*rtl_memory_)[address]),
                            .model = static_cast<int8_t>(memory_[address])};
    if (const auto source = stored_from(store, executor_->config(), address)) {
      value.entry = source->entry;
      value.lane = source->lane;
    }
    fail(describe(value, written_at.has_value()), written_at.value_or(cycle), index, value);
  };
  for (const auto& [address, written_at] : written_) compare(address, written_at);
  for (int64_t y = 0; y < rows.count; ++y) {
    for (int64_t x = 0; x < rows.row_bytes; ++x) {
      compare(rows.address + y * rows.stride + x, std::nullopt);
    }
  }
  written_.clear();
}

void LockStep::fail(std::string_view problem, int64_t cycle, std::optional<int64_t> index,
                    std::optional<Divergence::Value> value) const {
  Divergence divergence{.launch = launch_, .cycle = cycle, .value = value};
  const auto unfinished = [&](int64_t each) {
    const auto next = next_for(module_of(stream_->instructions[each].operation));
    return next && each >= *next;
  };
  const auto first = std::ranges::find_if(stream_->schedule.order, unfinished);
  divergence.instruction = index.value_or(
      first != stream_->schedule.order.end() ? *first : stream_->schedule.order.back());
  if (const Layer* layer = layer_of(*program_, divergence.instruction)) {
    divergence.layer = layer->name;
  }
  divergence.message = fmt::format(
      "instruction {} of launch {}{}, cycle {}\n  {}\n  {}", divergence.instruction, launch_,
      divergence.layer.empty() ? "" : fmt::format(", layer \"{}\"", printable(divergence.layer)),
      cycle, disassemble(stream_->instructions[divergence.instruction]), problem);
  throw Mismatch(std::move(divergence));
}

}  // namespace vtakit::rtl
