#pragma once

#include <unistd.h>

#include "common/dump.hpp"
#include "driver/growing_file.hpp"
#include "driver/settings.hpp"
#include "vtakit/isa/check.hpp"

namespace vtakit::apps::driver {

/// The files that tell of a process's launches: statistics, trace and dump. Those of an earlier
/// process stay until the first launch.
class LaunchLog final : public Tracer {
 public:
  explicit LaunchLog(DriverSettings settings);

  /// In the child of a fork, begins files of its own, and counts from 0 again.
  void follow_fork();
  int64_t launches() const { return files_->launches; }
  /// The totals in a line, if no file has them.
  std::optional<std::string> summary() const;
  /// `program` is null for a launch that could not be captured, and `result` for one with a fault.
  void add(const Program* program, const RunResult* result, const Verdict& verdict);

  Visibility needs() const override { return files_->trace->needs(); }
  void begin_launch(const Program& program, const ValidStream& stream) override {
    files_->trace->begin_launch(program, stream);
  }
  void retire(const Retirement& retirement, const MachineState& state) override {
    files_->trace->retire(retirement, state);
  }
  void move(const Beats& beats) override { files_->trace->move(beats); }
  void hang(const Stall& stall) override { files_->trace->hang(stall); }
  void end_launch(const Statistics& statistics) override { files_->trace->end_launch(statistics); }

 private:
  struct Files {
    pid_t process = getpid();
    int64_t launches = 0;
    Totals totals;
    /// The first few.
    Verdict findings;

    OutputFiles outputs;
    std::optional<GrowingFile> statistics;
    std::optional<GrowingFile> trace_file;
    std::unique_ptr<Tracer> trace;
    std::optional<Dump> dump;
  };

  void open(bool is_child);
  void complete_statistics();
  void complete_trace();
  void dump(const Program* program, const RunResult* result);

  DriverSettings settings_;
  std::unique_ptr<Files> files_;
};

}  // namespace vtakit::apps::driver
