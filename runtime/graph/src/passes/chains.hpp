#pragma once

// A chain is a node and those behind it, each of which alone reads the result of the one before.
// Nothing else can tell if the first node does the others' work as well.

#include "vtakit/runtime/graph.hpp"

namespace vtakit {

/// For each value, the index of the node that reads it, if it is read just once and is no output.
std::vector<std::optional<std::size_t>> sole_readers(const Graph& graph);

/// What a pass sees of the nodes behind one.
class Chain {
 public:
  const Graph& graph() const { return graph_; }
  /// Of the first node, with those that it has taken in so far.
  ValueId result() const { return result_; }
  /// Null at the end of the chain.
  const Node* next() const { return readers_[result_] ? &nodes_[*readers_[result_]] : nullptr; }
  /// The first node now does the work of `next`, whose other inputs must be constants.
  void take_next();

  /// Lets `fuse` change each operator of a graph, and take in as much of its chain as it can.
  static Graph fuse_each(Graph graph, void (*fuse)(Operator&, Chain&));

 private:
  explicit Chain(Graph graph);

  Graph graph_;
  std::vector<std::optional<std::size_t>> readers_;
  std::vector<Node> nodes_;
  std::vector<bool> is_taken_;
  ValueId result_ = 0;
};

}  // namespace vtakit
