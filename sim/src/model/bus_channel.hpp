#pragma once

// One direction of the memory bus, and how it is simulated without an event for every burst.
//
// A module hands over a *transfer*: rows of bytes. The channel cuts those into *bursts*, and a
// burst moves as *beats* of the bus's width. Modules contend twice: the channel takes one request a
// cycle, by priority, and carries one beat a cycle, burst after burst in the order of the requests.
// A burst is *ready* once the memory's latency and the port's registers have passed, and ends at
//
//   max(its ready cycle, the end of the burst before) + its beats.
//
// `run_cycle` does all that happens in one cycle, and names the next in which anything does.
//
// Waking the SystemC kernel for each of those would cost more than the bursts do. So the channel
// *runs ahead*, which TLM calls temporal decoupling: it calls `run_cycle` for cycles that simulated
// time has not reached. That is exact, where a fixed quantum would not be, since it stops
//
//   - before the *limit*, the next cycle in which any process is due, which may start a transfer
//     that contends with these;
//   - before a transfer's last burst ends, because that wakes a module, which reads the clock;
//   - altogether, unless the memory grants direct access (DMI) to all that remains, since a
//     transaction shows its target the time.
//
// For example, at cycle 100 a LOAD starts three rows of two beats, with a latency of 24 + 2:
//
//   burst   requested   ready   ends
//   0       101         127     129
//   1       102         128     131
//   2       103         129     133
//
// In step with simulated time, the channel would wake six times: at the three requests and the
// three ends. Running ahead, `start` does the first five at once, and it wakes only at 133. Had a
// GEMM been due to retire at 130, `start` would have stopped after 129, and left the rest until
// 131.

#include <array>
#include <limits>
#include <optional>
#include <systemc>
#include <vector>

#include "model/clock.hpp"
#include "model/memory_port.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/sim/events.hpp"

namespace vtakit::model {

class BusChannel : public sc_core::sc_module {
 public:
  /// How a transfer went.
  struct Outcome {
    int64_t beats = 0;
    /// The first burst that the memory refused.
    std::optional<int64_t> failed_address;
  };

  BusChannel(const sc_core::sc_module_name& name, tlm::tlm_command command, MemoryPort& port,
             const Clock& clock, const Config& config, const BeatObserver& on_beats);

  /// See `Launch::run_ahead`.
  void allow_run_ahead(bool allowed) { may_run_ahead_ = allowed; }
  /// Moves `rows`, which are not empty, to or from `data`, where they lie one after another. A
  /// module has one transfer at a time.
  void start(Module module, const MemoryRows& rows, uint8_t* data);
  const sc_core::sc_event& done(Module module) const { return transfers_[module].done; }
  const Outcome& outcome(Module module) const { return transfers_[module].outcome; }

 private:
  SC_HAS_PROCESS(BusChannel);

  static constexpr int64_t never = std::numeric_limits<int64_t>::max();

  struct ActiveTransfer {
    Module module = Module::fetch;
    int64_t first_cycle = 0;
    /// The rows that are not yet requested in full, and how much of the first one is.
    MemoryRows rows;
    int64_t column = 0;
    uint8_t* data = nullptr;
    int64_t pending_bursts = 0;
    int64_t pending_beats = 0;
    Outcome outcome;
    sc_core::sc_event done;

    bool wants_to_request(const Timing& timing) const;
    bool ends_with_next_burst() const { return rows.count == 0 && pending_bursts == 1; }
  };
  struct Burst {
    ActiveTransfer* transfer = nullptr;
    int64_t address = 0;
    int64_t beats = 0;
    /// When the memory can move the first beat, once it has answered.
    int64_t ready_cycle = never;
  };

  void advance();
  /// These two return the next cycle in which there is something to do.
  int64_t run_cycle(int64_t now);
  int64_t run_ahead_from(int64_t cycle);
  bool all_direct();
  void complete_oldest_burst(int64_t end);
  void request_burst(ActiveTransfer& transfer, int64_t now);
  void send(Burst& burst, std::span<uint8_t> data);
  int64_t oldest_burst_end() const;
  const Burst& oldest_burst() const { return bursts_[completed_ & ring_mask_]; }
  void wake_at(int64_t cycle);

  tlm::tlm_command command_;
  MemoryPort& port_;
  const Clock& clock_;
  const BeatObserver& on_beats_;
  Timing timing_;
  int log_beat_bytes_;
  int64_t max_burst_bytes_;
  bool may_run_ahead_ = false;
  /// That of the last burst by DMI. Dividing it anew would be a good part of a burst's cost.
  sc_core::sc_time latency_;
  int64_t latency_cycles_ = 0;

  PerModule<ActiveTransfer> transfers_;
  /// A ring of the pending bursts, whose size is a power of two.
  std::vector<Burst> bursts_;
  std::size_t ring_mask_;
  std::size_t requested_ = 0;
  std::size_t completed_ = 0;
  int64_t next_request_cycle_ = 0;
  int64_t next_beat_cycle_ = 0;
  sc_core::sc_event wake_;
};

}  // namespace vtakit::model
