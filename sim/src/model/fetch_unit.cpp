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
      return can_dispatch_ahead() ? dispatch_batch() : prepare_slot();
    }
    run_.fail({FindingKind::dram_range,
               {decoded_},
               fmt::format("{}: instruction {} cannot be fetched: memory refuses address {:#x}",
                           name_of(FindingKind::dram_range), decoded_, *failed)});
    stop();
  });
}

bool FetchUnit::can_dispatch_ahead() const {
  return !run_.launch.validated.empty() &&
         std::ranges::all_of(executing_modules, [&](Module module) {
           return run_.instructions[module].room() > timing_.fetch_batch;
         });
}

// Nothing can hold it up, so each slot's cycle is known.
void FetchUnit::dispatch_batch() {
  const int64_t now = run_.clock.now();
  const int64_t slots = std::min(timing_.fetch_batch, run_.launch.instruction_count - dispatched_);
  for (int64_t slot = 1; slot <= slots; ++slot) {
    decode_slot();
    dispatch(now + slot * timing_.dispatch_cycles);
  }
  work_for(slots * timing_.dispatch_cycles, [this] { next_instruction(); });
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
