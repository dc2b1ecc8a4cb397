#pragma once

#include "model/unit.hpp"
#include "vtakit/sim/events.hpp"
#include "vtakit/sim/executor.hpp"

namespace vtakit::model {

/// The load, compute or store module. Each takes its next instruction once it has the tokens,
/// carries it out and pushes tokens; they differ only in what fetch dispatches to them.
class ExecutionUnit final : public Unit {
 public:
  ExecutionUnit(const sc_core::sc_module_name& name, Module module, RunState& run, BusChannel& bus,
                Executor& executor, const RetirementObserver& on_retire);

  std::optional<Stall> stall() const override { return stall_; }

 private:
  void begin() override { start(); }
  void start();
  void execute(const Load& load);
  void execute(const Store& store);
  void execute(const Gemm& gemm);
  void execute(const Alu& alu);
  void execute(const Reduce& reduce);
  void execute(const Finish& finish);
  static void execute(const Unassigned& unassigned);
  void read_rows();
  void write_rows();
  void retire_after(int64_t cycles);
  void retire();

  MemoryRows rows_on_bus() const;
  bool transfer_succeeded();

  Executor& executor_;
  const RetirementObserver& on_retire_;

  NumberedInstruction current_;
  int64_t start_cycle_ = 0;
  /// When it would have retired, had there been room for its tokens.
  std::optional<int64_t> ready_cycle_;
  std::optional<Stall> stall_;
  /// The current LOAD or STORE in its effective form, and its rows on their way.
  Transfer transfer_;
  Bytes rows_;
};

}  // namespace vtakit::model
