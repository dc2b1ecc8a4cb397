#pragma once

#include "axi_checker.hpp"
#include "axi_memory.hpp"
#include "vtakit/hw/rtl.hpp"
#include "vtakit/isa/registers.hpp"
#include "watchdog.hpp"

namespace vtakit::rtl {

/// What can be seen of a run. Cycles are those of the whole simulation; any part may be empty.
struct Probes {
  AxiMemory::WriteObserver on_memory_write;
  // These need the observation port. Writes come before a retirement of the same cycle.
  std::function<void(MemoryType buffer, int64_t entry, const uint8_t* element, int64_t cycle)>
      on_buffer_write;
  std::function<void(Module module, int64_t index, int64_t cycle)> on_retire;
  /// A beat of data on the bus. Reads are told apart by the IDs that vtakit's own core gives them.
  std::function<void(Module module, int64_t cycle)> on_beat;
  /// The bits of `obs_accesses`, in each cycle.
  std::function<void(uint32_t bits)> on_accesses;
};

/// The cycles in which a module has taken its present instruction, worked on it or retired it.
struct Activity {
  int64_t first_cycle = 0;
  int64_t cycles = 0;
};

/// A core, a memory on its master port and a host on its slave port. It is reset once, and again
/// only after a run that the core did not end itself. So each run finds the last one's tokens.
class Testbench {
 public:
  Testbench(const Config& config, const RtlOptions& options);
  Testbench(const Testbench&) = delete;
  Testbench& operator=(const Testbench&) = delete;
  ~Testbench();

  bool has_observation_port() const { return library_.has_observation_port; }
  int64_t cycle() const { return cycle_; }
  /// The first cycle of the present or last run.
  int64_t launch_cycle() const { return launch_cycle_; }
  /// None if the core lacks `obs_active`.
  const Activity& activity(Module module) const { return activity_[module]; }

  /// Runs any program, valid or not, on `memory`, and returns the core's count of its cycles.
  /// Throws Fault for what the core reports, and RtlError for what it should not have done.
  int64_t run(const Program& program, Bytes& memory, const Probes& probes = {},
              const PortBases& bases = {});

  /// Makes the next run begin with a reset.
  void abandon() { needs_reset_ = true; }

  uint32_t read(Register address);
  void write(Register address, uint32_t value);

 private:
  void reset();
  void step();
  void tick();
  void report_beats();
  bool report_observations();
  /// Raises the host's signal of each pair, at a time of its own, until it has met the core's.
  void handshake(std::initializer_list<std::pair<bool*, const bool*>> signals,
                 Register address = {}, uint32_t data = 0);
  /// Returns the least and the most that the run can have taken.
  std::pair<int64_t, int64_t> wait_until_done();

  Config config_;
  RtlOptions options_;
  const Library& library_;
  std::unique_ptr<void, void (*)(void*)> core_;

  std::array<int64_t, buffer_count> entry_bytes_{};

  Inputs in_;
  Outputs out_;
  AxiMemory memory_;
  AxiChecker checker_;
  Stalls host_stalls_;
  int64_t cycle_ = 0;
  int64_t launch_cycle_ = 0;
  bool needs_reset_ = false;

  // Of the run under way.
  Probes probes_;
  std::optional<Watchdog> watchdog_;
  int64_t instruction_count_ = 0;
  int64_t retired_ = 0;
  PerModule<Activity> activity_;
};

}  // namespace vtakit::rtl
