#include "model/bus_channel.hpp"

#include <algorithm>
#include <bit>

#include "copy_row.hpp"

namespace vtakit::model {
namespace {

// Compute goes before load because its transfers hold up the GEMM array.
constexpr std::array by_priority{Module::fetch, Module::compute, Module::load, Module::store};

}  // namespace

BusChannel::BusChannel(const sc_core::sc_module_name& name, tlm::tlm_command command,
                       MemoryPort& port, const Clock& clock, const Config& config,
                       const BeatObserver& on_beats)
    : sc_module(name),
      command_(command),
      port_(port),
      clock_(clock),
      on_beats_(on_beats),
      timing_(config.timing()),
      log_beat_bytes_(std::countr_zero(static_cast<uint64_t>(config.bus_bytes()))),
      max_burst_bytes_(config.max_burst() * config.bus_bytes()),
      bursts_(std::bit_ceil(all_modules.size() * timing_.max_pending_bursts)),
      ring_mask_(bursts_.size() - 1) {
  SC_METHOD(advance);
  sensitive << wake_;
  dont_initialize();
}

bool BusChannel::ActiveTransfer::wants_to_request(const Timing& timing) const {
  return rows.count > 0 && pending_bursts < timing.max_pending_bursts &&
         pending_beats <= timing.max_pending_beats;
}

void BusChannel::start(Module module, const MemoryRows& rows, uint8_t* data) {
  ActiveTransfer& transfer = transfers_[module];
  transfer.module = module;
  transfer.rows = rows;
  transfer.data = data;
  transfer.first_cycle = clock_.now() + timing_.request_cycles;
  transfer.outcome = {};
  // An empty bus has no past, which matters since each launch restarts the clock.
  if (requested_ == completed_) next_request_cycle_ = next_beat_cycle_ = 0;
  wake_at(run_ahead_from(transfer.first_cycle));
}

void BusChannel::advance() { wake_at(run_ahead_from(run_cycle(clock_.now()))); }

[[gnu::flatten]] int64_t BusChannel::run_cycle(int64_t now) {
  for (int64_t end = oldest_burst_end(); end <= now; end = oldest_burst_end()) {
    complete_oldest_burst(end);
  }
  bool requests_wait = false;
  for (const Module module : by_priority) {
    ActiveTransfer& transfer = transfers_[module];
    if (!transfer.wants_to_request(timing_)) continue;
    if (now >= std::max(transfer.first_cycle, next_request_cycle_)) request_burst(transfer, now);
    requests_wait |= transfer.wants_to_request(timing_);
  }
  return requests_wait ? now + 1 : oldest_burst_end();
}

// Until another process runs, nothing can tell a burst by DMI that is early from one on time.
int64_t BusChannel::run_ahead_from(int64_t cycle) {
  if (!may_run_ahead_ || cycle == never) return cycle;
  const int64_t limit = clock_.next_activity();
  if (cycle >= limit || !all_direct()) return cycle;
  // A transfer must end at its true time, since that wakes its module.
  const auto ends_transfer = [&] {
    return cycle >= oldest_burst_end() && oldest_burst().transfer->ends_with_next_burst();
  };
  while (cycle < limit && !ends_transfer()) cycle = run_cycle(cycle);
  return cycle;
}

bool BusChannel::all_direct() {
  return std::ranges::all_of(transfers_, [this](const ActiveTransfer& transfer) {
    const auto [address, count, row_bytes, stride] = transfer.rows;
    return count == 0 || port_.direct(command_, address, (count - 1) * stride + row_bytes);
  });
}

int64_t BusChannel::oldest_burst_end() const {
  const Burst& burst = oldest_burst();
  if (requested_ == completed_ || burst.ready_cycle == never) return never;
  return std::max(burst.ready_cycle, next_beat_cycle_) + burst.beats;
}

void BusChannel::complete_oldest_burst(int64_t end) {
  const int64_t beats = oldest_burst().beats;
  ActiveTransfer& transfer = *oldest_burst().transfer;
  ++completed_;
  next_beat_cycle_ = end;
  if (on_beats_) on_beats_({transfer.module, end - beats, beats});
  // At once, so that the module sees the queues as they were before this cycle.
  if (transfer.ends_with_next_burst()) transfer.done.notify();
  transfer.outcome.beats += beats;
  transfer.pending_beats -= beats;
  --transfer.pending_bursts;
}

// A burst ends with its row, at the longest length, or at a boundary.
void BusChannel::request_burst(ActiveTransfer& transfer, int64_t now) {
  MemoryRows& rows = transfer.rows;
  const int64_t address = rows.address + transfer.column;
  const int64_t misalignment = address & ((int64_t{1} << log_beat_bytes_) - 1);
  const int64_t bytes = std::min({rows.row_bytes - transfer.column, max_burst_bytes_ - misalignment,
                                  burst_boundary_bytes - address % burst_boundary_bytes});
  uint8_t* const data = transfer.data;
  const int64_t beats = ((misalignment + bytes - 1) >> log_beat_bytes_) + 1;
  next_request_cycle_ = now + 1;
  transfer.pending_beats += beats;
  ++transfer.pending_bursts;
  transfer.data += bytes;
  transfer.column += bytes;
  if (transfer.column == rows.row_bytes) {
    transfer.column = 0;
    rows.address += rows.stride;
    --rows.count;
  }

  Burst& burst = bursts_[requested_++ & ring_mask_] = {&transfer, address, beats};
  const auto direct = port_.direct(command_, address, bytes);
  if (!direct) return send(burst, std::span(data, bytes));
  const bool reads = command_ == tlm::TLM_READ_COMMAND;
  execution::copy_row(reads ? data : direct->bytes, reads ? direct->bytes : data, bytes);
  if (direct->latency != latency_) {
    latency_ = direct->latency;
    latency_cycles_ = clock_.cycles_in(latency_);
  }
  burst.ready_cycle = now + latency_cycles_ + timing_.bus_pipeline_cycles;
}

[[gnu::noinline]] void BusChannel::send(Burst& burst, std::span<uint8_t> data) {
  port_.send(command_, burst.address, data, [this, &burst](const sc_core::sc_time& delay, bool ok) {
    auto& failed_address = burst.transfer->outcome.failed_address;
    if (!ok && !failed_address) failed_address = burst.address;
    burst.ready_cycle = clock_.cycle_after(delay) + timing_.bus_pipeline_cycles;
    wake_at(oldest_burst_end());
  });
}

void BusChannel::wake_at(int64_t cycle) {
  if (cycle != never) wake_.notify(clock_.until(cycle));
}

}  // namespace vtakit::model
