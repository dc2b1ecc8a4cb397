#pragma once

#include "model/drain.hpp"
#include "model/extended_pipeline.hpp"
#include "model/unit.hpp"
#include "vtakit/sim/events.hpp"
#include "vtakit/sim/executor.hpp"

namespace vtakit::model {

/// The load, compute or store module. Each takes its next instruction once it has the tokens,
/// carries it out and pushes tokens; they differ only in what fetch dispatches to them.
/// On vtax a REDUCE that overlaps leaves compute with its last step, and retires from the drain.
class ExecutionUnit final : public Unit {
 public:
  ExecutionUnit(const sc_core::sc_module_name& name, Module module, RunState& run, Bus& bus,
                Executor& executor, const RetirementObserver& on_retire);

  std::optional<Stall> stall() const override { return stall_; }

 private:
  void begin() override { start(); }
  void start();
  void take_second_slot();
  void check_and_execute();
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
  void push_tokens(int64_t cycle);

  MemoryRows rows_on_bus() const;
  bool transfer_succeeded();

  Executor& executor_;
  const RetirementObserver& on_retire_;

  /// Only compute on vtax has these.
  std::optional<ExtendedPipeline> pipeline_;
  std::optional<Drain> drain_;

  NumberedInstruction current_;
  int64_t start_cycle_ = 0;
  /// When it would have retired, had there been room for its tokens.
  std::optional<int64_t> ready_cycle_;
  std::optional<Stall> stall_;
  /// The current LOAD or STORE in its effective form, and where its rows are.
  Transfer transfer_;
  Bus::Place place_;
};

}  // namespace vtakit::model
