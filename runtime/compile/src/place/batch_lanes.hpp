#pragma once

// What the batch lanes hold. An element of a tensor is [lane][channel], and every instruction
// treats all lanes alike and apart. With two lanes, and a sample of three images a, b and c:
//
//              elements
//   samples    a a'   b b'   c c'     another sample takes the second lane, at no cost
//   images     a b    c -             one sample, in two thirds of the steps
//
// Images that share an element cannot change places, so some moves are then left to the host.

#include "vtakit/isa/config.hpp"
#include "vtakit/runtime/graph.hpp"

namespace vtakit::compiler {

enum class BatchLanes : uint8_t { samples, images };

/// Images, for a model with a batch of its own, on a config with several lanes.
BatchLanes wanted_batch_lanes(const Graph& graph, const Config& config);

inline int64_t images_in_element(BatchLanes lanes, const Config& config) {
  return lanes == BatchLanes::images ? config.batch() : 1;
}

}  // namespace vtakit::compiler
