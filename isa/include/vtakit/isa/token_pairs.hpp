#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit {

/// Stands for the pusher of a token that a launch starts with. It is less than any index.
inline constexpr int64_t earlier_launch = -1;

/// Which push each pop pairs with. A queue has one producer and one consumer, each of which runs in
/// stream order, so the n-th pop takes the n-th push whatever the timing.
class TokenPairs {
 public:
  explicit TokenPairs(std::span<const Instruction> stream, const TokenCounts& initial = {});

  /// The instructions that push to a queue, and those that pop from it, in order.
  std::span<const int64_t> pushers(TokenQueue queue) const { return pushers_[queue]; }
  std::span<const int64_t> poppers(TokenQueue queue) const { return poppers_[queue]; }
  /// How many of those come before `index` in the stream.
  int64_t pushes_before(int64_t index, TokenQueue queue) const;
  int64_t pops_before(int64_t index, TokenQueue queue) const;

  /// The other end of an instruction's pop or push, if it has one.
  std::optional<int64_t> pusher_for(int64_t popper, TokenQueue queue) const;
  std::optional<int64_t> popper_for(int64_t pusher, TokenQueue queue) const;

 private:
  PerTokenQueue<std::vector<int64_t>> pushers_;
  PerTokenQueue<std::vector<int64_t>> poppers_;
};

}  // namespace vtakit
