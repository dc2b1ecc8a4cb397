#include <algorithm>
#include <csignal>
#include <iostream>

#include <fmt/format.h>

#include "files/model_inputs.hpp"
#include "invocation.hpp"
#include "model_setup.hpp"

namespace vtakit::apps {
namespace {

void print_summary(const CompiledNetwork& network) {
  const std::vector<const Program*> programs = network.programs();
  for (std::size_t launch = 0; launch < programs.size(); ++launch) {
    fmt::print("Launch {}: {} instructions and {} bytes of memory.\n", launch,
               fmt::group_digits(programs[launch]->instructions.size()),
               fmt::group_digits(programs[launch]->memory.size()));
  }
  const int64_t on_device = std::ranges::count_if(network.layers(), &LayerInfo::on_device);
  fmt::print("Layers: {} on the device, {} on the host.\n", on_device,
             std::ssize(network.layers()) - on_device);
}

}  // namespace

ExitStatus compile_command(Invocation& invocation, const CompileOptions& options) {
  std::optional<Dump> folder;
  if (options.output) folder.emplace(*options.output, invocation.files, "-o");
  const Config config = invocation.config();
  const std::vector<NamedArray> arrays = load_arrays(options.inputs);
  Graph graph = load_model(options.model, import_options_for(arrays, options.import));
  if (!arrays.empty()) {
    check_count(graph, graph.inputs(), arrays.size(), "-i");
    samples_for(graph, arrays);
  }

  // A stage is often piped into head, and there is then nothing to clean up or complain of.
  if (!folder) std::signal(SIGPIPE, SIG_DFL);
  const CompiledNetwork network(with_tilings(std::move(graph), config, options.tilings), config,
                                {&std::cout, options.stages});
  log_placement(network.layers());
  if (options.stages.empty()) print_summary(network);
  if (folder) {
    folder->expect(std::ssize(network.programs()));
    for (const Program* program : network.programs()) folder->add(*program, nullptr);
  }
  return success;
}

}  // namespace vtakit::apps
