#include "vtakit/isa/schedule.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <optional>
#include <ranges>

#include <fmt/format.h>

namespace vtakit {
namespace tokens {
namespace {

/// The machine's queues, without time or data.
class TokenMachine {
 public:
  TokenMachine(std::span<const Instruction> stream, const TokenCounts& initial)
      : stream_(stream), tokens_(initial), schedule_{.initial = initial} {}

  Schedule run() && {
    schedule_.order.reserve(stream_.size());
    do {
      fetch();
    } while (advance_earliest());

    schedule_.stalls = all_stalls();
    if (!schedule_.stalls.empty()) schedule_.fault = deadlock_finding(schedule_.stalls);
    schedule_.leftover = tokens_;
    return std::move(schedule_);
  }

 private:
  struct ModuleState {
    std::deque<int64_t> queue;
    /// An instruction has a place there for each of its slots, until it starts.
    int64_t places_taken = 0;
    /// Has run, and has yet to push its tokens.
    std::optional<int64_t> retiring;

    std::optional<int64_t> current() const {
      if (retiring || queue.empty()) return retiring;
      return queue.front();
    }
  };

  void fetch() {
    for (; fetched_ < std::ssize(stream_); ++fetched_) {
      const Operation& operation = stream_[fetched_].operation;
      ModuleState& module = modules_[module_of(operation)];
      const int64_t places = module.places_taken + slots_of(operation);
      if (places > instruction_queue_depth) return;
      module.places_taken = places;
      module.queue.push_back(fetched_);
    }
  }

  std::optional<TokenQueue> blocking_queue(const ModuleState& module, int64_t index) const {
    for (const TokenQueue queue : token_queues) {
      if (module.retiring ? tokens_[queue] == token_queue_depth && pushes(stream_[index], queue)
                          : tokens_[queue] == 0 && pops(stream_[index], queue)) {
        return queue;
      }
    }
    return std::nullopt;
  }

  bool advance_earliest() {
    ModuleState* earliest = nullptr;
    int64_t index = std::ssize(stream_);
    for (ModuleState& module : modules_) {
      const std::optional<int64_t> current = module.current();
      if (current && *current < index && !blocking_queue(module, *current)) {
        earliest = &module;
        index = *current;
      }
    }
    if (earliest == nullptr) return false;

    if (earliest->retiring) {
      for (const TokenQueue queue : token_queues) tokens_[queue] += pushes(stream_[index], queue);
      earliest->retiring.reset();
    } else {
      for (const TokenQueue queue : token_queues) tokens_[queue] -= pops(stream_[index], queue);
      earliest->queue.pop_front();
      earliest->places_taken -= slots_of(stream_[index].operation);
      earliest->retiring = index;
      schedule_.order.push_back(index);
    }
    return true;
  }

  std::vector<Stall> all_stalls() const {
    std::vector<Stall> stalls;
    for (const ModuleState& module : modules_) {
      const std::optional<int64_t> index = module.current();
      if (!index) continue;
      stalls.push_back({{*index, stream_[*index]},
                        module.retiring ? Stall::Cause::token_queue_full : Stall::Cause::no_token,
                        blocking_queue(module, *index).value_or(TokenQueue{})});
    }
    if (fetched_ < std::ssize(stream_)) {
      stalls.push_back({{fetched_, stream_[fetched_]}, Stall::Cause::instruction_queue_full});
    }
    return stalls;
  }

  std::span<const Instruction> stream_;
  int64_t fetched_ = 0;
  PerModule<ModuleState> modules_;
  TokenCounts tokens_;
  Schedule schedule_;
};

/// Most streams can simply run from first to last, which is then also the machine's order.
std::optional<Schedule> in_stream_order(std::span<const Instruction> stream,
                                        const TokenCounts& initial) {
  TokenCounts tokens = initial;
  for (const Instruction& instruction : stream) {
    if (instruction.flags == TokenFlags()) continue;
    for (const TokenQueue queue : token_queues) {
      tokens[queue] += int{pushes(instruction, queue)} - int{pops(instruction, queue)};
      if (tokens[queue] < 0 || tokens[queue] > token_queue_depth) return std::nullopt;
    }
  }
  Schedule schedule{.initial = initial};
  schedule.leftover = tokens;
  schedule.order.resize(stream.size());
  std::iota(schedule.order.begin(), schedule.order.end(), 0);
  return schedule;
}

}  // namespace
}  // namespace tokens

Schedule schedule(std::span<const Instruction> stream, const TokenCounts& initial) {
  for (const TokenQueue queue : token_queues) {
    if (initial[queue] >= 0 && initial[queue] <= token_queue_depth) continue;
    throw InputError(fmt::format("{} starts with {} tokens, but a queue holds from 0 to {}",
                                 name_of(queue), initial[queue], token_queue_depth));
  }
  if (stream.empty()) return {.fault = no_finish_finding(std::nullopt)};
  std::optional<Schedule> simple = tokens::in_stream_order(stream, initial);
  Schedule result = simple ? std::move(*simple) : tokens::TokenMachine(stream, initial).run();
  // From the end, where it usually is.
  if (!result.fault &&
      std::ranges::none_of(std::views::reverse(stream), [](const Instruction& instruction) {
        return std::holds_alternative<Finish>(instruction.operation);
      })) {
    result.fault = no_finish_finding(NumberedInstruction{std::ssize(stream) - 1, stream.back()});
  }
  return result;
}

}  // namespace vtakit
