#pragma once

// Passes over a graph, whatever file it came from. None changes an integer that the graph computes
// from integers, and only `fold_affine_into_layers` changes how a float rounds. Each looks for the
// operators that it names, or goes by their traits, and leaves all others as they are.

#include "evaluator.hpp"
#include "vtakit/runtime/graph.hpp"

namespace vtakit {

// When a model is loaded. These remove nodes, so layers get their numbers only afterwards.

/// The next seven, in this order.
Graph simplify(Graph graph, Evaluator evaluate);

/// Drops what no output needs.
Graph remove_dead_nodes(Graph graph);
/// Makes one Transpose of two in a row, and a Reshape of one that moves nothing.
Graph cancel_transposes(Graph graph);
/// Makes one Lookup of the elementwise operators between a tensor of bytes and another, but for
/// ADDs.
Graph tabulate_functions(Graph graph, Evaluator evaluate);
/// Lets readers skip a Reshape that keeps the shape, as the passes before leave them.
Graph remove_copies(Graph graph);
/// Moves constant factors and terms behind a float convolution, such as a batch normalisation's,
/// into its weights and bias.
Graph fold_affine_into_layers(Graph graph);
/// Moves a Lookup that only clamps into the int8 layer before it.
Graph fuse_clamps(Graph graph);
/// Lets the tables that are left take in ADDs too, as in x * relu6(x + 3).
Graph extend_tables(Graph graph, Evaluator evaluate);

// When a graph is compiled. These keep every node, and so the layers' numbers.

/// Lets convolutions and pools read past a Pad, and pad for themselves. The Pad may have no reader
/// left.
Graph fold_padding(Graph graph);
/// A tensor can lie inside only one other. So where a concatenation begins with all the parts of an
/// earlier one, as in DenseNet, it takes that one's result in their place.
Graph nest_concatenations(Graph graph);

/// For a core whose layers apply a table for free: makes a Lookup of an ADD of one number that
/// reads another layer's result.
Graph tabulate_scalar_adds(Graph graph);

}  // namespace vtakit
