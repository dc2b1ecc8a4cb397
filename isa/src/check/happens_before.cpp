#include "check/happens_before.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace vtakit::checker {
namespace {

TokenQueue queue_between(Module from, Module to) {
  return *std::ranges::find_if(token_queues, [&](TokenQueue queue) {
    return producer(queue) == from && consumer(queue) == to;
  });
}

}  // namespace

HappensBefore::HappensBefore(const ValidStream& stream)
    : stream_(stream.instructions),
      pairs_(stream_, stream.schedule.initial),
      clocks_(stream_.size()) {
  PerModule<PerModule<int32_t>> known;
  for (auto& clock : known) clock.fill(no_instruction);
  PerTokenQueue<int64_t> popped{};

  for (const int64_t index : stream.schedule.order) {
    const Module module = module_of(stream_[index].operation);
    PerModule<int32_t>& clock = known[module];
    for (const TokenQueue queue : token_queues) {
      if (!pops(stream_[index], queue)) continue;
      const int64_t pusher = pairs_.pushers(queue)[popped[queue]++];
      if (pusher == earlier_launch) continue;
      for (const Module other : executing_modules) {
        clock[other] =
            std::max(clock[other], other == producer(queue) ? static_cast<int32_t>(pusher)
                                                            : clocks_[pusher][other]);
      }
    }
    clocks_[index] = clock;
    clock[module] = static_cast<int32_t>(index);
  }
}

std::string HappensBefore::remedy(int64_t first, int64_t second) const {
  const Module from = module_of(stream_[first].operation);
  const Module to = module_of(stream_[second].operation);
  const Endpoint earlier{first, fmt::format("instruction {}", first)};
  const Endpoint later{second, fmt::format("instruction {}", second)};
  if (from == Module::compute || to == Module::compute) {
    return link(earlier, later, queue_between(from, to));
  }
  // The no-op has no index yet, and stands where the later instruction does.
  const Endpoint relay{second, "the no-op"};
  return fmt::format(
      "pass a token through a new compute no-op in front of instruction {}: {}; then {}", second,
      link(earlier, relay, queue_between(from, Module::compute)),
      link(relay, later, queue_between(Module::compute, to)));
}

std::string HappensBefore::link(const Endpoint& first, const Endpoint& second,
                                TokenQueue queue) const {
  const std::string_view push = push_flag_name(queue);
  const std::string_view pop = pop_flag_name(queue);
  const bool has_push = pushes(stream_[first.index], queue);
  // One more pop would only take the oldest of these.
  const int64_t ahead =
      pairs_.pushes_before(first.index, queue) - pairs_.pops_before(second.index + 1, queue);
  if (ahead > 0) {
    return fmt::format(
        "{}have {} pop ({}) {} more tokens by {}, since the one from {} is queued behind {}",
        has_push ? "" : fmt::format("add {} to {}, and ", push, first.name),
        name_of(consumer(queue)), pop, ahead + 1, second.name, first.name, ahead);
  }
  const std::string waiter =
      (pops(stream_[second.index], queue) ? "a new no-op in front of " : "") + second.name;
  if (!has_push) return fmt::format("add {} to {} and {} to {}", push, first.name, pop, waiter);
  const std::optional<int64_t> late = pairs_.popper_for(first.index, queue);
  return late ? fmt::format("move {} from instruction {} to {}", pop, *late, waiter)
              : fmt::format("add {} to {}", pop, waiter);
}

}  // namespace vtakit::checker
