#pragma once

#include "vtakit/isa/config.hpp"
#include "vtakit/runtime/graph.hpp"

namespace vtakit {

/// For a core without MUL, makes each convolution give raw sums, and its rescale a layer of its own
/// for the host. Compiling does this too; call it first to know the layers by their final numbers.
Graph fit_to_core(Graph graph, const Config& config);

}  // namespace vtakit
