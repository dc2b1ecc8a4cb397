#pragma once

#include <optional>
#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit {

/// What some instructions ask of the machine. It is the same on every back end.
struct Work {
  int64_t instructions = 0;
  int64_t gemm_steps = 0;  ///< Resets apart.
  int64_t alu_steps = 0;
  int64_t bytes_loaded = 0;
  int64_t bytes_stored = 0;

  Work& operator+=(const Work& other);
  Work& operator-=(const Work& other);
  bool operator==(const Work&) const = default;
};

Work work_of(const Operation& operation, const Config& config);

/// Where one module's cycles went. The four add up to the run's.
struct ModuleCycles {
  int64_t busy = 0;
  int64_t token_wait = 0;
  int64_t memory_wait = 0;
  int64_t idle = 0;

  ModuleCycles& operator+=(const ModuleCycles& other);
  bool operator==(const ModuleCycles&) const = default;
};

struct LayerStatistics {
  /// That of the layer's own instructions.
  Work work;
  /// From the previous layer's last retirement to this one's; none on an untimed back end.
  std::optional<int64_t> cycles;
  /// What the device did within those cycles, and so what to divide by them: a layer's first loads
  /// run during the layer before it. On an untimed back end, the same as `work`.
  Work concurrent;

  LayerStatistics& operator+=(const LayerStatistics& other);
};

/// The figures of a run, or of several together.
struct Totals {
  Work work;
  /// The device's alone: the host's layers and the start of a launch take none. None on an untimed
  /// back end.
  std::optional<int64_t> cycles;
  /// Only the model can see these.
  std::optional<PerModule<ModuleCycles>> modules;
  /// Execution alone, on the host's clock.
  double run_seconds = 0;
  /// What the runtime took to lay tensors out for the device, and to read results back.
  double packing_seconds = 0;
  int64_t launches = 0;

  Totals& operator+=(const Totals& other);
};

/// The device's time for `cycles`, and what so many launches cost the host.
double latency_seconds(int64_t cycles, int64_t launches, const Config& config);

struct Statistics : Totals {
  /// One for each layer of the program. Adding another run's totals leaves them alone.
  std::vector<LayerStatistics> layers;
};

}  // namespace vtakit
