#pragma once

// The memory bus, and how it is simulated without an event for every burst.
//
// A module hands over a *transfer*: rows of bytes. The bus cuts those into *bursts*, and a burst
// moves as *beats* of the bus's width. Reads and writes have a *channel* each, on which modules
// contend twice: it takes one request a cycle, by priority, and carries one beat a cycle, burst
// after burst in the order of the requests. A burst is *ready* once it has waited for the memory,
// which both channels share (memory_timing.hpp), and the latency and the port's registers have
// passed. It ends at
//
//   max(its ready cycle, the end of the channel's burst before) + its beats.
//
// `run_cycle` does all that happens on a channel in one cycle, and notes the next in which anything
// does. The channel that is due first runs first, and in a tie the reads: so the memory sees the
// requests in the order in which the RTL's does.
//
// Waking the SystemC kernel for each of those would cost more than the bursts do. So the bus *runs
// ahead*, which TLM calls temporal decoupling: it calls `run_cycle` for cycles that simulated time
// has not reached. That is exact, where a fixed quantum would not be, since it stops
//
//   - before the *limit*, the next cycle in which any process is due, which may start a transfer
//     that contends with these;
//   - before a transfer's last burst ends, because that wakes a module, which reads the clock;
//   - altogether, unless every transfer is *in place*: the memory grants direct access (DMI) to all
//     its rows, so its module uses them where they lie, and its bursts carry only time.
//
// For example, at cycle 100 a LOAD starts three rows of two beats, with a latency of 24 + 2:
//
//   burst   requested   ready   ends
//   0       101         127     129
//   1       102         128     131
//   2       103         129     133
//
// In step with simulated time, the bus would wake six times: at the three requests and the three
// ends. Running ahead, `start` does the first five at once, and it wakes only at 133. Had a GEMM
// been due to retire at 130, `start` would have stopped after 129, and left the rest until 131.

#include <array>
#include <limits>
#include <optional>
#include <systemc>
#include <vector>

#include "model/clock.hpp"
#include "model/memory_port.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/memory_timing.hpp"
#include "vtakit/sim/events.hpp"

namespace vtakit::model {

class Bus : public sc_core::sc_module {
 public:
  /// Row y of a transfer is at `rows + y * stride`.
  struct Place {
    uint8_t* rows = nullptr;
    int64_t stride = 0;
  };
  /// How a transfer went.
  struct Outcome {
    int64_t beats = 0;
    /// The first burst that the memory refused.
    std::optional<int64_t> failed_address;
  };

  Bus(const sc_core::sc_module_name& name, MemoryPort& port, const Clock& clock,
      const Config& config, const BeatObserver& on_beats);

  /// For each launch, which restarts the clock. See `Launch::run_ahead`.
  void restart(bool may_run_ahead);
  /// Moves `rows`, which are not empty, from `cycle` on. The store module must put them at the
  /// place at once, and the others find them there when it is done. A module has one transfer at a
  /// time.
  Place start(Module module, const MemoryRows& rows, int64_t cycle);
  const sc_core::sc_event& done(Module module) const { return transfers_[module].done; }
  const Outcome& outcome(Module module) const { return transfers_[module].outcome; }

 private:
  SC_HAS_PROCESS(Bus);

  static constexpr int64_t never = std::numeric_limits<int64_t>::max();

  struct ActiveTransfer {
    Module module = Module::fetch;
    int64_t first_cycle = 0;
    /// The rows that are not yet requested in full, and how much of the first one is.
    MemoryRows rows;
    int64_t column = 0;
    int64_t pending_bursts = 0;
    int64_t pending_beats = 0;
    /// In cycles, of one that is in place.
    int64_t latency = 0;
    /// Where the next burst's bytes are in `staging`; null for one that is in place.
    uint8_t* staged = nullptr;
    Bytes staging;
    Outcome outcome;
    sc_core::sc_event done;

    bool wants_to_request(const Timing& timing) const;
    bool ends_with_next_burst() const { return rows.count == 0 && pending_bursts == 1; }
  };
  struct Burst {
    ActiveTransfer* transfer = nullptr;
    int64_t beats = 0;
    /// When the memory can move the first beat, once it has answered.
    int64_t ready_cycle = never;
  };
  struct Channel {
    Channel(tlm::tlm_command direction, const Timing& timing);

    Burst& burst(std::size_t number) { return bursts[number & ring_mask]; }
    int64_t oldest_burst_end();

    tlm::tlm_command command;
    /// Those with bursts left to request, by priority.
    std::vector<ActiveTransfer*> requesters;
    /// A ring of the pending bursts, whose size is a power of two.
    std::vector<Burst> bursts;
    std::size_t ring_mask;
    std::size_t requested = 0;
    std::size_t completed = 0;
    /// The latest beats of one module without a gap. The observer is told when they end.
    Beats moved;
    /// The next cycle in which there is something to do.
    int64_t due = never;
  };

  Channel& first_due() { return reads_.due <= writes_.due ? reads_ : writes_; }
  void advance();
  void run_ahead_and_sleep();
  void sleep_until_due();
  void run_cycle(Channel& channel);
  void complete_oldest_burst(Channel& channel);
  void report_beats(Channel& channel);
  void request_burst(Channel& channel, ActiveTransfer& transfer);
  void move_staged(Channel& channel, Burst& burst, int64_t address, int64_t bytes, int64_t wait);

  MemoryPort& port_;
  const Clock& clock_;
  const BeatObserver& on_beats_;
  Timing timing_;
  MemoryTiming memory_;
  int log_beat_bytes_;
  int64_t max_burst_bytes_;
  bool may_run_ahead_ = false;
  /// The transfers under way that are not in place.
  int staged_transfers_ = 0;

  PerModule<ActiveTransfer> transfers_;
  Channel reads_;
  Channel writes_;
  sc_core::sc_event wake_;
  int64_t wakes_at_ = never;
};

}  // namespace vtakit::model
