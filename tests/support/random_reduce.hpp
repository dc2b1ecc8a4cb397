#pragma once

// The parts of a generated program that only ISA=vtax has.

#include <vector>

#include "support/fixtures.hpp"
#include "vtakit/isa/instruction.hpp"

namespace vtakit::test {

/// The entries of a buffer that a program uses: few, so that instructions meet often.
struct Window {
  int64_t first = 0;
  int64_t size = 0;
};

struct ReduceWithUops {
  Reduce reduce;
  std::vector<Uop> uops;
};

/// Any legal one that stays in `windows`, but for `uop_begin`. What it ignores is garbage.
ReduceWithUops random_reduce(Random& random, const Config& config,
                             const PerBuffer<Window>& windows);

/// Draws `clear`, `wide` and the result anew, with the entries of SCALE and TABLE.
void redraw_result(Reduce& reduce, Random& random, const PerBuffer<Window>& windows);

/// Elements for SCALE: plausible ones, ties and extremes, with garbage in the bits that are not
/// kept.
Bytes random_scales(Random& random, const Config& config, int64_t entries);

}  // namespace vtakit::test
