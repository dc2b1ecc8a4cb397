#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "vtakit/sim/trace/timeline.hpp"
#include "vtakit/sim/tracer.hpp"

namespace vtakit {

/// Waiting is for memory or for fetch, or an instruction that only moves tokens. A wait for a
/// token is never on the critical path: what the producer was doing is.
enum class Activity : uint8_t { gemm, alu, loads, stores, waiting };
using PerActivity = EnumArray<Activity, int64_t, 5>;

std::string_view name_of(Activity activity);

struct InstructionProfile {
  Module module = Module::compute;
  Activity activity = Activity::waiting;
  bool critical = false;
  int64_t token_wait = 0;
  int64_t fetch_wait = 0;
  /// On the critical path: the part of `fetch_wait` that no other instruction accounts for.
  int64_t path_wait = 0;
  Period run;
  /// A part of `run`.
  int64_t memory_wait = 0;
  /// Of its module's previous instruction and those that it pops from, the last to retire.
  std::optional<int64_t> predecessor;
};

struct LayerProfile {
  Layer layer;
  LayerStatistics statistics;
  Period period;
  /// The critical path's cycles within the period. They add up to it.
  PerActivity critical{};

  /// The activity with the most of those.
  Activity limit() const;
};

struct LaunchProfile {
  /// Without its memory.
  Program program;
  /// The program's, and one more for any instructions that follow them.
  std::vector<LayerProfile> layers;
  std::vector<InstructionProfile> instructions;
  int64_t cycles = 0;
};

/// Finds the critical path of each launch: the chain of instructions, each waiting for the one
/// before, that ends with the last to retire.
class Profiler final : public Tracer {
 public:
  void begin_launch(const Program& program, const ValidStream& stream) override;
  void retire(const Retirement& retirement, const MachineState& state) override;
  void move(const Beats& beats) override;
  void end_launch(const Statistics& statistics) override;

  /// Those that have ended, in order. Time does not depend on data, so a program that runs again
  /// shares the profile of its first run.
  const std::vector<const LaunchProfile*>& launches() const { return launches_; }

 private:
  std::deque<LaunchProfile> profiles_;
  std::vector<const LaunchProfile*> launches_;

  // Of the launch under way, which is one of these two.
  const LaunchProfile* repeated_ = nullptr;
  LaunchProfile fresh_;
  const ValidStream* stream_ = nullptr;
  std::optional<Timeline> timeline_;
  PerModule<std::optional<int64_t>> last_retired_;
};

}  // namespace vtakit
