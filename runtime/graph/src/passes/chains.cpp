#include "passes/chains.hpp"

#include "passes/passes.hpp"

namespace vtakit {

std::vector<std::optional<std::size_t>> sole_readers(const Graph& graph) {
  std::vector<std::optional<std::size_t>> readers(graph.values().size());
  std::vector<bool> is_read(readers.size());
  for (const ValueId id : graph.outputs()) is_read[id] = true;
  for (std::size_t index = 0; index < graph.nodes().size(); ++index) {
    for (const ValueId id : graph.nodes()[index].inputs) {
      readers[id] = is_read[id] ? std::nullopt : std::optional(index);
      is_read[id] = true;
    }
  }
  return readers;
}

Chain::Chain(Graph graph)
    : graph_(std::move(graph)),
      readers_(sole_readers(graph_)),
      nodes_(graph_.take_nodes()),
      is_taken_(nodes_.size()) {}

void Chain::take_next() {
  const std::size_t index = readers_[result_].value();
  is_taken_[index] = true;
  result_ = nodes_[index].output;
}

Graph Chain::fuse_each(Graph graph, void (*fuse)(Operator&, Chain&)) {
  Chain chain(std::move(graph));
  for (std::size_t index = 0; Node & node : chain.nodes_) {
    if (chain.is_taken_[index++]) continue;
    chain.result_ = node.output;
    fuse(node.operation, chain);
    node.output = chain.result_;
    chain.graph_.put_back(std::move(node));
  }
  return remove_dead_nodes(std::move(chain.graph_));
}

}  // namespace vtakit
