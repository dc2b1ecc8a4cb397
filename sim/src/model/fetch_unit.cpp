#include "model/fetch_unit.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "vtakit/isa/validate.hpp"

namespace vtakit::model {

FetchUnit::FetchUnit(const sc_core::sc_module_name& name, RunState& run, Bus& bus,
                     const Config& config)
    : Unit(name, Module::fetch, run, bus), config_(config), batch_(timing_.fetch_batch) {}

void FetchUnit::begin() {
  dispatched_ = decoded_ = 0;
  head_.reset();
  work_for(timing_.start_cycles, [this] { next_instruction(); });
}

void FetchUnit::next_instruction() {
  if (dispatched_ == run_.launch.instruction_count || run_.fault) {
    stop();
  } else if (dispatched_ % timing_.fetch_batch == 0) {
    read_batch();
  } else {
    prepare_slot();
  }
}

void FetchUnit::read_batch() {
  const int64_t count = std::min(timing_.fetch_batch, run_.launch.instruction_count - dispatched_);
  const auto address =
      static_cast<int64_t>(run_.launch.stream_address) + dispatched_ * instruction_bytes;
  const MemoryRows row{.address = address, .count = 1, .row_bytes = count * instruction_bytes};
  place_ = transfer_after(0, row, [this, bytes = row.row_bytes] {
    const auto failed = bus_.outcome(module_).failed_address;
    if (!failed) {
      std::memcpy(batch_.data(), place_.rows, bytes);
      return run_.launch.validated.empty() ? prepare_slot() : dispatch_batch();
    }
    run_.fail({FindingKind::dram_range,
               {decoded_},
               fmt::format("{}: instruction {} cannot be fetched: memory refuses address {:#x}",
                           name_of(FindingKind::dram_range), decoded_, *failed)});
    stop();
  });
}

void FetchUnit::dispatch_batch() {
  run_.dispatched_until = run_.clock.now();
  decode_slot();
  dispatch_ahead();
  wait_for(batch_ended_, &ModuleCycles::idle, [this] { next_instruction(); });
}

// In a stream that is known to be legal only a full queue holds a slot up, until a pop. So fetch
// need not wake for each slot: that pop resumes this loop, which names the slots' future cycles.
void FetchUnit::dispatch_ahead() {
  int64_t& cycle = run_.dispatched_until;
  while (true) {
    auto& queue = run_.instructions[module_of(latest_.instruction.operation)];
    if (queue.room() == 0) return queue.after_next_pop([this] { dispatch_ahead(); });
    int64_t work = timing_.dispatch_cycles;
    if (!queue.shows_room(cycle)) {
      cycle = run_.clock.now();
      work += timing_.queue_release_cycles;
    }
    cycle += work;
    count_idle_as_busy(work);
    dispatch(cycle);
    if (dispatched_ % timing_.fetch_batch == 0 || dispatched_ == run_.launch.instruction_count)
      break;
    decode_slot();
  }
  batch_ended_.notify(run_.clock.until(cycle));
}

void FetchUnit::prepare_slot() {
  try {
    decode_slot();
  } catch (const Fault& fault) {
    run_.fail(fault.finding());
    return stop();
  }
  const auto& queue = run_.instructions[module_of(latest_.instruction.operation)];
  if (queue.shows_room(run_.clock.now())) return dispatch_after(0);
  wait_for_room(queue, &ModuleCycles::idle,
                [this] { dispatch_after(timing_.queue_release_cycles); });
}

void FetchUnit::decode_slot() {
  const int64_t place = dispatched_ % timing_.fetch_batch;
  const InstructionWord& slot = batch_[place];
  if (const auto& stream = run_.launch.validated; !stream.empty()) {
    latest_ = {decoded_, stream[decoded_]};
    const bool is_head = !head_ && std::holds_alternative<Reduce>(latest_.instruction.operation);
    head_ = is_head ? std::optional(slot) : std::nullopt;
    if (!is_head) ++decoded_;
    return;
  }
  if (head_) {
    latest_ = {decoded_++, decode_first(std::array{*head_, slot}, config_)};
    head_.reset();
  } else if (slots_from(slot, config_) == 1 || dispatched_ + 1 == run_.launch.instruction_count) {
    latest_ = {decoded_++, decode(slot, config_)};
  } else {
    // The second slot may be in the next batch. It has nothing that can be illegal, and no flag.
    const InstructionWord tail =
        place + 1 < timing_.fetch_batch ? batch_[place + 1] : InstructionWord{};
    latest_ = {decoded_, decode_first(std::array{slot, tail}, config_)};
    head_ = slot;
  }
  check_legal(latest_, config_);
}

void FetchUnit::dispatch_after(int64_t cycles) {
  work_for(cycles + timing_.dispatch_cycles, [this] {
    dispatch(run_.clock.now());
    next_instruction();
  });
}

void FetchUnit::dispatch(int64_t cycle) {
  run_.instructions[module_of(latest_.instruction.operation)].push(latest_, cycle);
  ++dispatched_;
}

std::optional<Stall> FetchUnit::stall() const {
  if (dispatched_ == run_.launch.instruction_count) return std::nullopt;
  return Stall{latest_, Stall::Cause::instruction_queue_full};
}

std::optional<NumberedInstruction> FetchUnit::last_dispatched() const {
  return dispatched_ > 0 ? std::optional(latest_) : std::nullopt;
}

}  // namespace vtakit::model
