#pragma once

// What the batch lanes hold. An element of a tensor is [lane][channel], and every instruction
// treats all lanes alike and apart. Placement knows nothing of them, so its layers can use them in
// two ways. With two lanes, and a sample of three images a, b and c:
//
//              elements
//   samples    a a'   b b'   c c'     another sample takes the second lane, at no cost
//   images     a b    c -             one sample, in two thirds of the steps

#include "place/place.hpp"

namespace vtakit::compiler {

enum class BatchLanes : uint8_t { samples, images };

/// Images, if every layer has several and no value passes from one to another.
BatchLanes choose_batch_lanes(const Placement& placement);

}  // namespace vtakit::compiler
