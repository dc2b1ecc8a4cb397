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

  std::optional<Stall> stall() const override;

 private:
  void begin() override { start(); }
  /// Unless the queue has an element to take, waits for one and returns true.
  bool awaits(const auto& queue, Cause cause, Step retry);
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
  void write_rows();
  void retire_after(int64_t cycles);
  void retire();
  void push_tokens(int64_t cycle);

  MemoryRows rows_on_bus() const;
  bool transfer_succeeded();

  Executor& executor_;
  const RetirementObserver& on_retire_;
  /// The token queues that it pops, and those that it pushes.
  std::vector<TokenQueue> inbound_;
  std::vector<TokenQueue> outbound_;

  /// Only compute on vtax has these.
  std::optional<ExtendedPipeline> pipeline_;
  std::optional<Drain> drain_;

  NumberedInstruction current_;
  int64_t start_cycle_ = 0;
  /// When it would have retired, had there been room for its tokens.
  std::optional<int64_t> ready_cycle_;
  /// The token, or the room for one, that it waits for.
  std::optional<std::pair<Stall::Cause, TokenQueue>> missing_;
  /// The current LOAD or STORE in its effective form, and where its rows are.
  Transfer transfer_;
  Bus::Place place_;
};

}  // namespace vtakit::model
