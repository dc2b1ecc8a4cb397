#include "vtakit/sim/debug/replay.hpp"

#include <algorithm>

#include "vtakit/isa/validate.hpp"
#include "vtakit/sim/restore.hpp"

namespace vtakit {
namespace debug {
namespace {

/// The part of the uop buffer that an operation writes.
template <class Uops>
auto loaded_uops(const Operation& operation, Uops& buffer) {
  const std::optional<Load> load = load_of(operation);
  const Load transfer = load && load->type == MemoryType::uop ? *load : Load{};
  return std::span(buffer).subspan(transfer.sram_base, transfer.buffer_entries());
}

/// A REDUCE that makes just the entry which `step` completes. It changes nothing at other steps.
Reduce entry_alone(const Reduce& reduce, const ReduceStep& step, int64_t window_size) {
  // The turns through the uops whose inputs are no part of this term.
  const int64_t turns =
      std::max<int64_t>(step.in_row - (reduce.uses_window() ? window_size - 1 : 0), 0) /
      reduce.uop_count;
  Reduce entry = reduce;
  entry.blocks = entry.rows = entry.columns = 1;
  entry.dst = *step.dst;
  entry.src += (reduce.src_per_block ? step.block : 0) + step.row * reduce.src_factors.outer +
               turns * reduce.src_factors.inner;
  entry.wgt += step.block * reduce.wgt_block;
  entry.scale = step.scale.value_or(0);
  entry.lead = step.in_row - turns * reduce.uop_count;
  entry.trail = std::max<int64_t>(step.in_row + 1 - reduce.live_row_steps(), 0);
  return entry;
}

}  // namespace
}  // namespace debug

std::optional<int64_t> entry_written_by(const Operation& operation, int64_t step,
                                        std::span<const Uop> uops) {
  if (const auto* reduce = std::get_if<Reduce>(&operation)) {
    return reduce_step(*reduce, step, uops).dst;
  }
  return step_of(operation, step, uops).entries.dst;
}

Replay::Replay(const Program& program, KernelSet kernels)
    : program_(program),
      kernels_(kernels),
      stream_(decode_stream(program)),
      schedule_(vtakit::schedule(stream_, program.tokens)),
      pairs_(stream_, program.tokens) {
  restart();
}

void Replay::restart() {
  position_ = {};
  executor_ = make_executor_for(program_, kernels_);
  memory_ = program_.memory;
  pushed_ = program_.tokens;
  popped_ = {};
  replaced_uops_.clear();
}

std::optional<int64_t> Replay::next() const {
  if (position_.done == std::ssize(schedule_.order)) return std::nullopt;
  return schedule_.order[position_.done];
}

std::span<const int64_t> Replay::tokens(TokenQueue queue) const {
  return pairs_.pushers(queue).subspan(popped_[queue], pushed_[queue] - popped_[queue]);
}

void Replay::begin_instruction() {
  const NumberedInstruction numbered{*next(), stream_[*next()]};
  check_legal(numbered, program_.config);
  check_ranges(numbered, program_.config, buffers().uop, std::ssize(memory_));
  for (const TokenQueue queue : token_queues) popped_[queue] += pops(numbered.instruction, queue);
  const auto replaced = debug::loaded_uops(numbered.instruction.operation, buffers().uop);
  replaced_uops_.insert(replaced_uops_.end(), replaced.begin(), replaced.end());
}

void Replay::end_instruction() {
  for (const TokenQueue queue : token_queues) pushed_[queue] += pushes(stream_[*next()], queue);
  position_ = {position_.done + 1};
}

void Replay::finish_instruction() {
  if (position_.step > 0) {
    while (position_.step > 0) take_step();
    return;
  }
  begin_instruction();
  executor_->execute({*next(), stream_[*next()]}, memory_);
  end_instruction();
}

void Replay::take_step() {
  const Operation& operation = stream_[*next()].operation;
  const int64_t steps = steps_of(operation);
  if (position_.step == 0) begin_instruction();
  if (steps == 0) {
    executor_->execute({*next(), stream_[*next()]}, memory_);
  } else if (const auto* reduce = std::get_if<Reduce>(&operation)) {
    const ReduceStep step = reduce_step(*reduce, position_.step, buffers().uop);
    if (step.dst) executor_->reduce(debug::entry_alone(*reduce, step, program_.config.block()));
  } else {
    executor_->execute_step(operation, step_of(operation, position_.step, buffers().uop).entries);
  }
  if (++position_.step >= steps) end_instruction();
}

void Replay::seek(Position target) {
  if (target < position_) restart();
  while (position_.done < target.done) finish_instruction();
  while (position_ < target) take_step();
}

void Replay::look_back(const std::function<bool(const Past&)>& visit) const {
  std::vector<Uop> uops = buffers().uop;
  if (position_.step > 0 && !visit({position_.done, *next(), position_.step, uops})) return;
  auto replaced = replaced_uops_.end();
  for (int64_t place = position_.done - 1; place >= 0; --place) {
    const int64_t index = schedule_.order[place];
    const Operation& operation = stream_[index].operation;
    if (!visit({place, index, steps_of(operation), uops})) return;
    const std::span<Uop> loaded = debug::loaded_uops(operation, uops);
    replaced -= std::ssize(loaded);
    std::copy_n(replaced, loaded.size(), loaded.begin());
  }
}

std::optional<Replay::Write> Replay::last_write(Space space, int64_t place) const {
  std::optional<Write> found;
  look_back([&](const Past& past) {
    const Operation& operation = stream_[past.index].operation;
    if (module_of(operation) != writer_of(space) ||
        !writes_to(operation, program_.config, past.uops, space, place)) {
      return true;
    }
    if (past.steps == 0) found = {past.index};
    for (int64_t step = past.steps - 1; step >= 0 && !found; --step) {
      if (entry_written_by(operation, step, past.uops) == place) found = {past.index, step};
    }
    return !found;
  });
  return found;
}

Verdict check_any(const Program& program, bool portable) {
  std::optional<Replay> replay;
  const auto run_next = [&] {
    if (!replay) replay.emplace(program);
    replay->finish_instruction();
    return std::span(replay->buffers().uop);
  };
  return check(program, {portable, run_next});
}

}  // namespace vtakit
