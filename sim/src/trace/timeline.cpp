#include "vtakit/sim/trace/timeline.hpp"

#include <algorithm>

namespace vtakit {

void append_beats(std::vector<Period>& periods, const Beats& beats) {
  if (periods.empty() || periods.back().end != beats.first_cycle) {
    periods.push_back({beats.first_cycle, beats.first_cycle});
  }
  periods.back().end += beats.count;
}

std::vector<Period> layer_periods(const Statistics& statistics) {
  std::vector<Period> periods;
  for (const LayerStatistics& layer : statistics.layers) {
    const int64_t begin = periods.empty() ? 0 : periods.back().end;
    periods.push_back({begin, begin + layer.cycles.value_or(0)});
  }
  return periods;
}

int64_t Execution::memory_wait_cycles() const {
  int64_t sum = 0;
  for (const Period& wait : memory_waits) sum += wait.cycles();
  return sum;
}

void Timeline::move(const Beats& beats) {
  if (beats.module != Module::fetch) append_beats(beats_[beats.module], beats);
}

Execution Timeline::retire(const Retirement& retirement) {
  const Instruction& instruction = stream_[retirement.index];
  Execution execution{.index = retirement.index, .module = module_of(instruction.operation)};
  const int64_t end = retirement.end_cycle;
  execution.token_wait.begin = execution.token_wait.end = last_retirement_[execution.module];
  take_tokens(execution);

  // A REDUCE may start while the one before it drains. Those cycles are the earlier one's.
  const int64_t start = std::max(retirement.start_cycle, execution.token_wait.end);
  execution.fetch_wait = {execution.token_wait.end, start};
  execution.run = {start, end};
  const int64_t push = end - timing_.retire_cycles;
  execution.blocked = {push - retirement.blocked_cycles, push};
  find_memory_waits(execution);

  last_retirement_[execution.module] = end;
  for (const TokenQueue queue : token_queues) {
    if (pushes(instruction, queue)) tokens_[queue].push_back({retirement.index, execution.run});
  }
  return execution;
}

void Timeline::take_tokens(Execution& execution) {
  for (const TokenQueue queue : token_queues) {
    if (!pops(stream_[execution.index], queue) || inherited_[queue]-- > 0) continue;
    // A broken core may go ahead without its token.
    if (tokens_[queue].empty()) continue;
    const Execution::Token token = tokens_[queue].front();
    tokens_[queue].pop_front();
    execution.popped[queue] = token;
    if (token.run.end <= execution.token_wait.end) continue;
    execution.token_wait.end = token.run.end;
    execution.awaited = queue;
  }
}

void Timeline::find_memory_waits(Execution& execution) {
  std::vector<Period>& beats = beats_[execution.module];
  if (beats.empty()) return;
  const std::optional<Load> load = load_of(stream_[execution.index].operation);
  int64_t since = execution.run.begin + timing_.start_cycles + (load ? load->pad_entries() : 0);
  const int64_t last = execution.blocked.begin;
  beats.push_back({last, last});
  for (const auto& [begin, end] : beats) {
    if (begin > since) execution.memory_waits.push_back({since, begin});
    since = std::max(since, end);
  }
  beats.clear();
}

}  // namespace vtakit
