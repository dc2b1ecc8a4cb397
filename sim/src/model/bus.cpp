#include "model/bus.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "copy_row.hpp"

namespace vtakit::model {
namespace {

// The lowest goes first. Compute's transfers hold up the GEMM array, and load's need not.
constexpr int priority_of(Module module) {
  constexpr std::array order{Module::fetch, Module::compute, Module::load, Module::store};
  return static_cast<int>(std::ranges::find(order, module) - order.begin());
}

}  // namespace

Bus::Channel::Channel(tlm::tlm_command direction, const Timing& timing)
    : command(direction),
      bursts(std::bit_ceil(all_modules.size() * timing.max_pending_bursts)),
      ring_mask(bursts.size() - 1) {}

int64_t Bus::Channel::oldest_burst_end() {
  const Burst& oldest = burst(completed);
  if (requested == completed || oldest.ready_cycle == never) return never;
  return std::max(oldest.ready_cycle, moved.first_cycle + moved.count) + oldest.beats;
}

bool Bus::ActiveTransfer::wants_to_request(const Timing& timing) const {
  return pending_bursts < timing.max_pending_bursts && pending_beats <= timing.max_pending_beats;
}

Bus::Bus(const sc_core::sc_module_name& name, MemoryPort& port, const Clock& clock,
         const Config& config, const BeatObserver& on_beats)
    : sc_module(name),
      port_(port),
      clock_(clock),
      on_beats_(on_beats),
      timing_(config.timing()),
      memory_(timing_),
      log_beat_bytes_(std::countr_zero(static_cast<uint64_t>(config.bus_bytes()))),
      max_burst_bytes_(config.max_burst() * config.bus_bytes()),
      reads_(tlm::TLM_READ_COMMAND, timing_),
      writes_(tlm::TLM_WRITE_COMMAND, timing_) {
  for (const Module module : all_modules) transfers_[module].module = module;
  SC_METHOD(advance);
  sensitive << wake_;
  dont_initialize();
}

void Bus::restart(bool may_run_ahead) {
  may_run_ahead_ = may_run_ahead;
  memory_.restart();
  reads_.moved = writes_.moved = {};
}

Bus::Place Bus::start(Module module, const MemoryRows& rows, int64_t cycle) {
  Channel& channel = module == Module::store ? writes_ : reads_;
  ActiveTransfer& transfer = transfers_[module];
  transfer.rows = rows;
  transfer.first_cycle = cycle + timing_.request_cycles;
  transfer.outcome = {};

  const int64_t extent = (rows.count - 1) * rows.stride + rows.row_bytes;
  const auto direct =
      may_run_ahead_ ? port_.direct(channel.command, rows.address, extent) : std::nullopt;
  Place place;
  if (direct) {
    transfer.latency = clock_.cycles_in(direct->latency);
    transfer.staged = nullptr;
    place = {direct->bytes, rows.stride};
  } else {
    if (std::ssize(transfer.staging) < rows.bytes()) transfer.staging.resize(rows.bytes());
    transfer.staged = transfer.staging.data();
    place = {transfer.staged, rows.row_bytes};
    ++staged_transfers_;
  }

  const auto behind = std::ranges::find_if(channel.requesters, [&](const ActiveTransfer* other) {
    return priority_of(other->module) > priority_of(module);
  });
  channel.requesters.insert(behind, &transfer);
  channel.due = std::min(channel.due, transfer.first_cycle);
  run_ahead_and_sleep();
  return place;
}

void Bus::advance() {
  wakes_at_ = never;
  for (const int64_t now = clock_.now(); first_due().due <= now;) run_cycle(first_due());
  run_ahead_and_sleep();
}

// Until another process runs, nothing can tell a burst in place that is early from one on time.
[[gnu::flatten]] void Bus::run_ahead_and_sleep() {
  if (first_due().due == never) return;
  const int64_t limit = may_run_ahead_ && staged_transfers_ == 0 ? clock_.next_activity() : 0;
  // A transfer must end at its true time, since that wakes its module.
  const auto ends_transfer = [](Channel& channel) {
    return channel.due >= channel.oldest_burst_end() &&
           channel.burst(channel.completed).transfer->ends_with_next_burst();
  };
  while (first_due().due < limit && !ends_transfer(first_due())) run_cycle(first_due());
  sleep_until_due();
}

void Bus::sleep_until_due() {
  const int64_t due = first_due().due;
  if (std::exchange(wakes_at_, due) != due && due != never) wake_.notify(clock_.until(due));
}

void Bus::run_cycle(Channel& channel) {
  const int64_t now = channel.due;
  if (channel.oldest_burst_end() <= now) complete_oldest_burst(channel);

  bool is_taken = false;
  int64_t next_request = never;
  for (ActiveTransfer* transfer : channel.requesters) {
    if (!transfer->wants_to_request(timing_)) continue;
    if (!is_taken && now >= transfer->first_cycle) {
      request_burst(channel, *transfer);
      is_taken = true;
    }
    if (transfer->rows.count > 0 && transfer->wants_to_request(timing_)) {
      next_request = std::min(next_request, std::max(now + 1, transfer->first_cycle));
    }
  }
  std::erase_if(channel.requesters,
                [](const ActiveTransfer* each) { return each->rows.count == 0; });
  channel.due = std::min(next_request, channel.oldest_burst_end());
}

void Bus::complete_oldest_burst(Channel& channel) {
  const Burst& burst = channel.burst(channel.completed++);
  ActiveTransfer& transfer = *burst.transfer;
  const int64_t first_cycle = channel.due - burst.beats;
  Beats& moved = channel.moved;
  if (moved.module != transfer.module || moved.first_cycle + moved.count != first_cycle) {
    report_beats(channel);
    moved = {transfer.module, first_cycle};
  }
  moved.count += burst.beats;

  if (transfer.ends_with_next_burst()) {
    report_beats(channel);
    if (transfer.staged != nullptr) --staged_transfers_;
    // At once, so that the module sees the queues as they were before this cycle.
    transfer.done.notify();
  }
  transfer.outcome.beats += burst.beats;
  transfer.pending_beats -= burst.beats;
  --transfer.pending_bursts;
}

void Bus::report_beats(Channel& channel) {
  Beats& moved = channel.moved;
  if (moved.count > 0 && on_beats_) on_beats_(moved);
  moved.first_cycle += std::exchange(moved.count, 0);
}

// A burst ends with its row, at the longest length, or at a boundary.
void Bus::request_burst(Channel& channel, ActiveTransfer& transfer) {
  MemoryRows& rows = transfer.rows;
  const int64_t address = rows.address + transfer.column;
  const int64_t misalignment = address & ((int64_t{1} << log_beat_bytes_) - 1);
  const int64_t bytes = std::min({rows.row_bytes - transfer.column, max_burst_bytes_ - misalignment,
                                  burst_boundary_bytes - (address & (burst_boundary_bytes - 1))});
  const int64_t beats = ((misalignment + bytes - 1) >> log_beat_bytes_) + 1;
  transfer.pending_beats += beats;
  ++transfer.pending_bursts;
  transfer.column += bytes;
  if (transfer.column == rows.row_bytes) {
    transfer.column = 0;
    rows.address += rows.stride;
    --rows.count;
  }

  const int64_t wait = memory_.request(channel.due, beats) + timing_.bus_pipeline_cycles;
  Burst& burst = channel.burst(channel.requested++) = {&transfer, beats};
  if (transfer.staged != nullptr) return move_staged(channel, burst, address, bytes, wait);
  burst.ready_cycle = channel.due + wait + transfer.latency;
}

[[gnu::noinline]] void Bus::move_staged(Channel& channel, Burst& burst, int64_t address,
                                        int64_t bytes, int64_t wait) {
  uint8_t* const data = burst.transfer->staged;
  burst.transfer->staged += bytes;
  if (const auto direct = port_.direct(channel.command, address, bytes)) {
    const bool reads = channel.command == tlm::TLM_READ_COMMAND;
    execution::copy_row(reads ? data : direct->bytes, reads ? direct->bytes : data, bytes);
    burst.ready_cycle = channel.due + wait + clock_.cycles_in(direct->latency);
    return;
  }
  port_.send(channel.command, address, std::span(data, bytes),
             [this, &channel, &burst, address, wait](const sc_core::sc_time& delay, bool ok) {
               auto& failed_address = burst.transfer->outcome.failed_address;
               if (!ok && !failed_address) failed_address = address;
               burst.ready_cycle = clock_.cycle_after(delay) + wait;
               channel.due = std::min(channel.due, channel.oldest_burst_end());
               sleep_until_due();
             });
}

}  // namespace vtakit::model
