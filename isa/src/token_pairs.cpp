#include "vtakit/isa/token_pairs.hpp"

#include <algorithm>

namespace vtakit {
namespace tokens {
namespace {

std::optional<int64_t> nth(std::span<const int64_t> indices, int64_t n) {
  return n < std::ssize(indices) ? std::optional(indices[n]) : std::nullopt;
}

}  // namespace
}  // namespace tokens

TokenPairs::TokenPairs(std::span<const Instruction> stream, const TokenCounts& initial) {
  for (const TokenQueue queue : token_queues)
    pushers_[queue].assign(initial[queue], earlier_launch);
  for (int64_t index = 0; index < std::ssize(stream); ++index) {
    for (const TokenQueue queue : token_queues) {
      if (pushes(stream[index], queue)) pushers_[queue].push_back(index);
      if (pops(stream[index], queue)) poppers_[queue].push_back(index);
    }
  }
}

int64_t TokenPairs::pushes_before(int64_t index, TokenQueue queue) const {
  return std::ranges::lower_bound(pushers_[queue], index) - pushers_[queue].begin();
}

int64_t TokenPairs::pops_before(int64_t index, TokenQueue queue) const {
  return std::ranges::lower_bound(poppers_[queue], index) - poppers_[queue].begin();
}

std::optional<int64_t> TokenPairs::pusher_for(int64_t popper, TokenQueue queue) const {
  return tokens::nth(pushers_[queue], pops_before(popper, queue));
}

std::optional<int64_t> TokenPairs::popper_for(int64_t pusher, TokenQueue queue) const {
  return tokens::nth(poppers_[queue], pushes_before(pusher, queue));
}

}  // namespace vtakit
