#include "passes/passes.hpp"

namespace vtakit {

Graph simplify(Graph graph, Evaluator evaluate) {
  graph = remove_dead_nodes(std::move(graph));
  graph = cancel_transposes(std::move(graph));
  graph = tabulate_functions(std::move(graph), evaluate);
  graph = remove_copies(std::move(graph));
  graph = fold_affine_into_layers(std::move(graph));
  graph = fuse_clamps(std::move(graph));
  return extend_tables(std::move(graph), evaluate);
}

}  // namespace vtakit
