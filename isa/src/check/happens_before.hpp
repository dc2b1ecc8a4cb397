#pragma once

#include <string>
#include <vector>

#include "vtakit/isa/token_pairs.hpp"
#include "vtakit/isa/validate.hpp"

namespace vtakit::checker {

inline constexpr int32_t no_instruction = -1;

/// What has ended when an instruction starts, under every timing: a vector clock for each.
/// A full queue proves nothing here, since other cores have other depths.
class HappensBefore {
 public:
  explicit HappensBefore(const ValidStream& stream);

  const TokenPairs& pairs() const { return pairs_; }
  /// The last instruction of each module that has surely ended; all of its earlier ones have too.
  const PerModule<int32_t>& ended_before(int64_t index) const { return clocks_[index]; }

  /// How to make one instruction wait for another of a different module, as an imperative.
  std::string remedy(int64_t first, int64_t second) const;

 private:
  struct Endpoint {
    int64_t index;
    std::string name;
  };

  /// How a token of `queue` can be made to go from one to the other.
  std::string link(const Endpoint& first, const Endpoint& second, TokenQueue queue) const;

  const std::vector<Instruction>& stream_;
  TokenPairs pairs_;
  std::vector<PerModule<int32_t>> clocks_;
};

}  // namespace vtakit::checker
