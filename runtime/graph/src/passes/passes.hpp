#pragma once

// Passes over a graph, whatever file it came from. None changes what the graph computes.

#include "vtakit/runtime/graph.hpp"

namespace vtakit {

/// Lets convolutions and pools read past a Pad, and pad for themselves. The Pad stays, so that the
/// layers keep their numbers, but may have no reader left.
Graph fold_padding(Graph graph);

/// A tensor can lie inside only one other. So where a concatenation begins with all the parts of an
/// earlier one, as in DenseNet, it takes that one's result in their place.
Graph nest_concatenations(Graph graph);

}  // namespace vtakit
