#pragma once

#include <memory>
#include <optional>
#include <span>
#include <systemc>
#include <tlm>

#include "vtakit/sim/events.hpp"
#include "vtakit/sim/executor.hpp"
#include "vtakit/sim/statistics.hpp"

namespace vtakit::model {

/// What the host sets before it starts the core.
struct Launch {
  uint64_t stream_address = 0;
  int64_t instruction_count = 0;
  PortBases port_bases{};
  /// For a memory that takes back no grant of DMI during the run. Rows are then used where they
  /// lie, and bursts and their observer run ahead of simulated time while no process is due. That
  /// is faster and gives the same cycles, but shows if the simulation is paused.
  bool run_ahead = false;
  /// The stream, if the host has decoded it and knows it to be legal and in range. The core then
  /// does not do so again, and fetch dispatches a batch ahead of simulated time.
  std::span<const Instruction> validated;
};

struct RunCounters {
  int64_t cycles = 0;
  PerModule<ModuleCycles> modules{};
  /// Of GEMM, ALU and REDUCE, resets included.
  int64_t steps = 0;

  bool operator==(const RunCounters&) const = default;
};

sc_core::sc_time clock_period(const Config& config);

/// The accelerator as one module. It owns neither the simulation kernel nor any memory, and works
/// with any base-protocol target; one that grants DMI is faster to simulate.
class Core : public sc_core::sc_module {
 public:
  /// `executor` holds the buffers and the config, and must outlive the core.
  Core(const sc_core::sc_module_name& name, Executor& executor, RetirementObserver on_retire = {},
       BeatObserver on_beats = {});
  ~Core() override;

  /// Starts a run; the last one must be done. May be called before the simulation starts.
  void launch(const Launch& launch);
  /// Notified once every module has come to rest, after FINISH or a fault.
  const sc_core::sc_event& done() const { return done_; }

  /// Those in the queues. They outlive a run that has no fault, and can be set between runs.
  TokenCounts tokens() const;
  void set_tokens(const TokenCounts& tokens);

  /// The outcome of the last run.
  const RunCounters& counters() const { return counters_; }
  const std::optional<Finding>& fault() const { return fault_; }

  tlm::tlm_initiator_socket<> memory{"memory"};

 private:
  SC_HAS_PROCESS(Core);
  struct Parts;

  void conclude();

  std::unique_ptr<Parts> parts_;
  sc_core::sc_event done_;
  RunCounters counters_;
  std::optional<Finding> fault_;
};

}  // namespace vtakit::model
