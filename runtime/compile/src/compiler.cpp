// The compiler's passes, in order. Each takes a value and returns one, and each value can be
// printed.

#include "compiler.hpp"

#include "allocate/allocate.hpp"
#include "blame.hpp"
#include "emit/emit.hpp"
#include "layer_infos.hpp"
#include "passes/passes.hpp"
#include "place/limits.hpp"
#include "print/print.hpp"
#include "tile/tile.hpp"
#include "vtakit/runtime/fit_to_core.hpp"

namespace vtakit::compiler {
namespace {

CompiledLaunch compile_launch(PlacedLaunch placed, int64_t number, CompiledGraph& compiled,
                              const Config& config, const Printout& printout) {
  CompiledLaunch launch{.feeds = placed.feeds, .results = placed.results};

  TiledLaunch tiled = tile(std::move(placed), compiled.lanes, compiled.graph, config);
  show(printout, {Stage::tasks, number}, tiled);
  note_tilings(compiled.layers, tiled, number);
  for (const TiledLayer& layer : tiled.layers) launch.nodes.push_back(layer.node);
  const std::vector<TensorLayout> layouts = tiled.tensors;

  AllocatedLaunch allocated = allocate(std::move(tiled), config);
  show(printout, {Stage::buffers, number}, allocated);
  for (const TensorLayout& layout : layouts) {
    launch.tensors.push_back({layout, allocated[layout.array()].address});
  }

  launch.program = emit(std::move(allocated));
  show(printout, {Stage::program, number}, launch.program);
  return launch;
}

CompiledGraph compile_graph(Graph graph, const Config& config, const Printout& printout) {
  show(printout, {Stage::model}, graph);
  check_limits(graph, config);

  graph = fold_padding(std::move(graph));
  graph = nest_concatenations(std::move(graph));
  graph = fit_to_core(std::move(graph), config);
  show(printout, {Stage::graph}, graph);

  Placement placement = place(graph, config);
  show(printout, {Stage::placement}, placement, graph);

  CompiledGraph compiled{std::move(graph), placement.lanes};
  compiled.layers = layer_infos(compiled.graph, placement);
  ResourceUse all_launches;
  int64_t launches = 0;
  const Overloaded add_step{
      [&](PlacedLaunch& placed) {
        CompiledLaunch launch =
            compile_launch(std::move(placed), launches++, compiled, config, printout);
        all_launches.add(ResourceUse::of(launch.program));
        compiled.steps.emplace_back(std::move(launch));
      },
      [&](HostLayer& layer) { compiled.steps.emplace_back(layer); },
      [&](FloatLayers& layers) { compiled.steps.emplace_back(std::move(layers)); }};
  for (auto& step : placement.steps) std::visit(add_step, step);
  return compiled;
}

}  // namespace

CompiledGraph compile(Graph graph, const Config& config, const Printout& printout) {
  return taking_the_blame([&] { return compile_graph(std::move(graph), config, printout); });
}

}  // namespace vtakit::compiler
