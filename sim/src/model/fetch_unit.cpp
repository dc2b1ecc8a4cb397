#include "model/fetch_unit.hpp"

#include <fmt/format.h>

#include "vtakit/isa/validate.hpp"

namespace vtakit::model {

FetchUnit::FetchUnit(const sc_core::sc_module_name& name, RunState& run, BusChannel& bus,
                     const Config& config)
    : Unit(name, Module::fetch, run, bus), config_(config) {}

void FetchUnit::begin() {
  dealt_ = 0;
  work_for(start_cycles, [this] { next_instruction(); });
}

void FetchUnit::next_instruction() {
  if (dealt_ == run_.launch.instruction_count || run_.fault) {
    stop();
  } else if (dealt_ % fetch_batch == 0) {
    read_batch();
  } else {
    decode_next();
  }
}

void FetchUnit::read_batch() {
  const int64_t count = std::min(fetch_batch, run_.launch.instruction_count - dealt_);
  const auto address =
      static_cast<int64_t>(run_.launch.stream_address) + dealt_ * instruction_bytes;
  const MemoryRows row{.address = address, .count = 1, .row_bytes = count * instruction_bytes};
  transfer(row, reinterpret_cast<uint8_t*>(batch_.data()), [this] {
    const auto failed = bus_.outcome(module_).failed_address;
    if (!failed) return decode_next();
    run_.fail({FindingKind::dram_range,
               {dealt_},
               fmt::format("{}: instruction {} cannot be fetched: memory refuses address {:#x}",
                           name_of(FindingKind::dram_range), dealt_, *failed)});
    stop();
  });
}

void FetchUnit::decode_next() {
  latest_ = {dealt_, decode(batch_[dealt_ % fetch_batch], config_)};
  try {
    check_legal(latest_, config_);
  } catch (const Fault& fault) {
    run_.fail(fault.finding());
    return stop();
  }
  const auto& queue = run_.instructions[module_of(latest_.instruction.operation)];
  if (queue.nb_can_put()) return work_for(deal_cycles, [this] { deal(); });
  wait_for(queue.ok_to_put(), &ModuleCycles::idle,
           [this] { work_for(queue_release_cycles + deal_cycles, [this] { deal(); }); });
}

void FetchUnit::deal() {
  run_.instructions[module_of(latest_.instruction.operation)].put(latest_);
  ++dealt_;
  next_instruction();
}

std::optional<Stall> FetchUnit::stall() const {
  if (dealt_ == run_.launch.instruction_count) return std::nullopt;
  return Stall{latest_, Stall::Cause::instruction_queue_full};
}

std::optional<NumberedInstruction> FetchUnit::last_dealt() const {
  return dealt_ > 0 ? std::optional(latest_) : std::nullopt;
}

}  // namespace vtakit::model
