#include "model/execution_unit.hpp"

#include <limits>

#include <fmt/format.h>

#include "model/pipelines.hpp"
#include "vtakit/isa/extended_timing.hpp"
#include "vtakit/isa/validate.hpp"

namespace vtakit::model {

ExecutionUnit::ExecutionUnit(const sc_core::sc_module_name& name, Module module, RunState& run,
                             Bus& bus, Executor& executor, const RetirementObserver& on_retire)
    : Unit(name, module, run, bus), executor_(executor), on_retire_(on_retire) {
  for (const TokenQueue queue : token_queues) {
    if (consumer(queue) == module) inbound_.push_back(queue);
    if (producer(queue) == module) outbound_.push_back(queue);
  }
  if (module == Module::compute && executor.config().core().features.extended) {
    pipeline_.emplace(executor.config());
    drain_.emplace("drain", run.clock, executor, on_retire);
  }
}

bool ExecutionUnit::awaits(const auto& queue, Cause cause, Step retry) {
  if (queue.empty()) {
    wait_for(queue.filled(), cause, std::move(retry));
  } else if (const int64_t since = queue.front().since; since > run_.clock.now()) {
    wait_until(since, cause, std::move(retry));
  } else {
    return false;
  }
  return true;
}

void ExecutionUnit::start() {
  const auto retry = [this] { start(); };
  missing_.reset();
  if (run_.fault) return stop();
  auto& instructions = run_.instructions[module_];
  if (awaits(instructions, &ModuleCycles::idle, retry)) return;
  const int64_t now = run_.clock.now();
  const Instruction& next = instructions.front().value.instruction;
  const bool is_reduce = std::holds_alternative<Reduce>(next.operation);
  if (drain_ && !is_reduce) {
    if (drained_at_ > now) return work_for(drained_at_ - now, retry);
    drain_->retire_those_due();
  }
  for (const TokenQueue queue : inbound_) {
    if (pops(next, queue) && awaits(run_.tokens[queue], &ModuleCycles::token_wait, retry)) {
      missing_ = {Stall::Cause::no_token, queue};
      return;
    }
  }

  current_ = instructions.front().value;
  instructions.pop(now);
  start_cycle_ = now;
  ready_cycle_.reset();
  for (const TokenQueue queue : inbound_) {
    if (pops(current_.instruction, queue)) run_.tokens[queue].pop(now);
  }
  if (!is_reduce) return check_and_execute();
  work_for(timing_.start_cycles, [this] { take_second_slot(); });
}

void ExecutionUnit::take_second_slot() {
  if (run_.fault) return stop();
  auto& slots = run_.instructions[module_];
  if (awaits(slots, &ModuleCycles::idle, [this] { take_second_slot(); })) return;
  current_ = slots.front().value;
  slots.pop(run_.clock.now());
  check_and_execute();
}

std::optional<Stall> ExecutionUnit::stall() const {
  if (!missing_) return std::nullopt;
  const auto [cause, queue] = *missing_;
  const bool has_begun = cause == Stall::Cause::token_queue_full;
  return Stall{has_begun ? current_ : run_.instructions[module_].front().value, cause, queue};
}

void ExecutionUnit::check_and_execute() {
  try {
    if (run_.launch.validated.empty()) {
      // Only the memory knows its size, and says so by refusing a burst.
      check_ranges(current_, executor_.config(), executor_.buffers().uop,
                   std::numeric_limits<int64_t>::max());
    }
  } catch (const Fault& fault) {
    run_.fail(fault.finding());
    return stop();
  }
  std::visit([this](const auto& operation) { this->execute(operation); },
             current_.instruction.operation);
}

// Pads are written first, one entry a cycle, so that the data never has to wait for them.
void ExecutionUnit::execute(const Load& load) {
  transfer_ = effective(load);
  const int64_t pads = transfer_.pad_entries();
  if (transfer_.memory_elements() == 0) {
    // Not at once: a REDUCE whose token it has just taken may yet take effect in this cycle.
    return work_for(timing_.start_cycles + pads + timing_.retire_cycles, [this] {
      executor_.load({transfer_}, nullptr, 0);
      retire();
    });
  }
  place_ = transfer_after(timing_.start_cycles + pads, rows_on_bus(), [this] {
    if (!transfer_succeeded()) return stop();
    executor_.load({transfer_}, place_.rows, place_.stride);
    retire_after(0);
  });
}

void ExecutionUnit::execute(const Store& store) {
  transfer_ = effective(store);
  if (transfer_.memory_elements() == 0) return retire_after(timing_.start_cycles);
  work_for(timing_.start_cycles, [this] { write_rows(); });
}

void ExecutionUnit::write_rows() {
  place_ =
      transfer_after(0, rows_on_bus(), [this] { transfer_succeeded() ? retire_after(0) : stop(); });
  executor_.store({transfer_}, place_.rows, place_.stride);
}

void ExecutionUnit::execute(const Gemm& gemm) {
  if (gemm.steps() == 0) return retire_after(timing_.start_cycles);
  executor_.gemm(gemm);
  run_.steps += gemm.steps();
  retire_after(timing_.start_cycles + (pipeline_ ? gemm.steps() + extended_timing::drain_cycles
                                                 : pipeline_cycles(gemm, timing_)));
}

void ExecutionUnit::execute(const Alu& alu) {
  if (alu.steps() == 0) return retire_after(timing_.start_cycles);
  executor_.alu(alu);
  run_.steps += alu.steps();
  const std::span<const Uop> uops = executor_.buffers().uop;
  retire_after(timing_.start_cycles +
               (pipeline_ ? pipeline_->step_cycles(alu, uops) + extended_timing::drain_cycles
                          : pipeline_cycles(alu, uops, timing_)));
}

// This is already its second cycle. It takes effect at its end, after those before it.
void ExecutionUnit::execute(const Reduce& reduce) {
  run_.steps += reduce.steps();
  if (extended_timing::overlaps(reduce)) return retire_after(reduce.steps());
  const int64_t cycles =
      reduce.steps() == 0 ? std::max<int64_t>(drained_at_ - run_.clock.now(), 0)
                          : pipeline_.value().step_cycles(reduce) + extended_timing::drain_cycles;
  work_for(cycles + timing_.retire_cycles, [this, &reduce] {
    if (reduce.steps() > 0) executor_.reduce(reduce);
    retire();
  });
}

void ExecutionUnit::execute(const Finish& /*finish*/) {
  run_.finished = true;
  retire_after(timing_.start_cycles);
}

void ExecutionUnit::execute(const Unassigned& /*unassigned*/) {
  SC_REPORT_ERROR("vtakit", "fetch dispatched an illegal instruction");
}

void ExecutionUnit::retire_after(int64_t cycles) {
  work_for(cycles + timing_.retire_cycles, [this] { retire(); });
}

void ExecutionUnit::retire() {
  const int64_t now = run_.clock.now();
  if (!ready_cycle_) ready_cycle_ = now;
  for (const TokenQueue queue : outbound_) {
    if (pushes(current_.instruction, queue) && !run_.tokens[queue].shows_room(now)) {
      missing_ = {Stall::Cause::token_queue_full, queue};
      return wait_for_room(run_.tokens[queue], &ModuleCycles::token_wait,
                           [this] { retire_after(timing_.queue_release_cycles); });
    }
  }
  Retirement retirement{current_.index, start_cycle_, now, now - *ready_cycle_};
  const auto* reduce = std::get_if<Reduce>(&current_.instruction.operation);
  if (reduce != nullptr && extended_timing::overlaps(*reduce)) {
    drained_at_ = retirement.end_cycle += extended_timing::drain_cycles;
    drain_.value().add(*reduce, retirement);
  } else if (on_retire_) {
    on_retire_(retirement);
  }
  push_tokens(retirement.end_cycle);
  start();
}

void ExecutionUnit::push_tokens(int64_t cycle) {
  for (const TokenQueue queue : outbound_) {
    if (pushes(current_.instruction, queue)) run_.tokens[queue].push({}, cycle);
  }
}

MemoryRows ExecutionUnit::rows_on_bus() const {
  MemoryRows rows = memory_rows(transfer_, executor_.config());
  rows.address += static_cast<int64_t>(run_.launch.port_bases[transfer_.type]);
  return rows;
}

bool ExecutionUnit::transfer_succeeded() {
  const auto failed = bus_.outcome(module_).failed_address;
  if (failed) {
    run_.fail(finding_at(FindingKind::dram_range, current_,
                         fmt::format("has a burst at {:#x} that memory refuses", *failed)));
  }
  return !failed;
}

}  // namespace vtakit::model
