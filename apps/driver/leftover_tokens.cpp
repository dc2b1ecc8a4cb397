#include "driver/leftover_tokens.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "driver/launch_check.hpp"
#include "vtakit/isa/schedule.hpp"

namespace vtakit::apps::driver {
namespace {

TokenCounts popped_before_pushed(std::span<const Instruction> stream) {
  TokenCounts owed{};
  TokenCounts most_owed{};
  for (const Instruction& instruction : stream) {
    for (const TokenQueue queue : token_queues) {
      owed[queue] += pops(instruction, queue);
      most_owed[queue] = std::max(most_owed[queue], owed[queue]);
      owed[queue] -= pushes(instruction, queue);
    }
  }
  return most_owed;
}

}  // namespace

void LeftoverTokens::lend_to(Program& program) const {
  if (waiting_ == TokenCounts{}) return;
  const std::vector<Instruction> stream = decode_stream(program);
  const TokenCounts wanted = popped_before_pushed(stream);
  for (const TokenQueue queue : token_queues) {
    program.tokens[queue] = std::min({wanted[queue], waiting_[queue], int64_t{token_queue_depth}});
  }
  // A pop may also be meant to wait for a push from later in its own stream.
  const bool could_run_alone = program.tokens != TokenCounts{} && !schedule(stream).fault;
  if (could_run_alone && !check_launch(program).faults.empty()) program.tokens = {};
}

std::optional<Finding> LeftoverTokens::warning_about_the_rest(const Program& program) const {
  if (program.tokens == waiting_) return std::nullopt;
  Program with_all = program;
  int64_t held_back = 0;
  for (const TokenQueue queue : token_queues) {
    with_all.tokens[queue] = std::min<int64_t>(waiting_[queue], token_queue_depth);
    held_back += waiting_[queue] - program.tokens[queue];
  }
  const std::vector<Finding> faults = check_launch(with_all).faults;
  if (faults.empty()) return std::nullopt;
  constexpr FindingKind kind = FindingKind::not_portable;
  return Finding{
      kind, faults.front().instructions,
      fmt::format("{}: earlier launches left {} token{} more than this one expects. vtakit "
                  "holds such tokens back; on another core they would cause: {}",
                  name_of(kind), held_back, held_back == 1 ? "" : "s", faults.front().message)};
}

void LeftoverTokens::take_back(const TokenCounts& lent, const TokenCounts& left) {
  for (const TokenQueue queue : token_queues) waiting_[queue] += left[queue] - lent[queue];
}

}  // namespace vtakit::apps::driver
