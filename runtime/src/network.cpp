#include "vtakit/runtime/network.hpp"

#include <fmt/format.h>

#include "steps.hpp"
#include "vtakit/base/stopwatch.hpp"

namespace vtakit {
namespace {

/// `given` are tensors or views.
template <class Any>
void check_match(const Graph& graph, const std::vector<ValueId>& wanted,
                 const std::vector<Any>& given, const char* role, const auto& check_shape_of) {
  if (given.size() != wanted.size()) {
    throw InputError(
        fmt::format("the network has {} {}s, but got {}", wanted.size(), role, given.size()));
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Value& value = graph[wanted[i]];
    const std::string subject = fmt::format("{} {}", role, i);
    if (const auto type = static_cast<ElementType>(given[i].index()); type != value.type) {
      throw InputError(
          fmt::format("{} is {}, but must be {}", subject, name_of(type), name_of(value.type)));
    }
    std::visit([&](const auto& typed) { check_shape_of(typed, value.shape, subject); }, given[i]);
  }
}

constexpr auto check_tensor = [](const auto& tensor, const Shape& shape, std::string_view role) {
  check_shape(tensor, shape, role);
};
constexpr auto check_view = [](const auto& view, const Shape& shape, std::string_view role) {
  view.indexing.check(shape, role);
};

Statistics no_work(std::size_t layers, const Backend& backend) {
  Statistics none;
  if (backend.counts_cycles()) none.cycles = 0;
  none.layers.resize(layers, {.cycles = none.cycles});
  return none;
}

void add_launch(Statistics& total, const Statistics& part, const compiler::CompiledLaunch& launch) {
  total += part;
  for (std::size_t i = 0; i < part.layers.size(); ++i) {
    total.layers[launch.nodes[i]] = part.layers[i];
  }
}

Statistics time_launches(const std::vector<NetworkStep>& steps, std::size_t layers,
                         Backend& backend) {
  Statistics total = no_work(layers, backend);
  for (const NetworkStep& step : steps) {
    if (const auto* launch = std::get_if<stepping::LaunchStep>(&step.action)) {
      add_launch(total, launch->time(backend), launch->launch());
    }
  }
  return total;
}

}  // namespace

CompiledNetwork::CompiledNetwork(Graph graph, const Config& config, const Printout& printout) {
  if (graph.inputs().empty() || graph.outputs().empty()) {
    throw InputError("the network needs an input and an output");
  }
  compiler::CompiledGraph compiled = compiler::compile(std::move(graph), config, printout);
  steps_ = stepping::take_steps(compiled);
  graph_ = std::move(compiled.graph);
  layers_ = std::move(compiled.layers);
}

CompiledNetwork::CompiledNetwork(CompiledNetwork&& other) noexcept = default;
CompiledNetwork& CompiledNetwork::operator=(CompiledNetwork&& other) noexcept = default;
CompiledNetwork::~CompiledNetwork() = default;

std::vector<AnyTensor> CompiledNetwork::run(Backend& backend, std::vector<AnyTensor> inputs) {
  if (!backend.computes_values()) {
    statistics_ = time_launches(steps_, layers_.size(), backend);
    return {};
  }
  check_match(graph_, graph_.inputs(), inputs, "input", check_tensor);
  stepping::HostValues values(graph_);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    values.set(graph_.inputs()[i], std::move(inputs[i]));
  }

  Statistics total = no_work(layers_.size(), backend);
  for (auto& [action, last_reads] : steps_) {
    backend.poll();
    if (auto* launch = std::get_if<stepping::LaunchStep>(&action)) {
      add_launch(total, launch->run(backend, values), launch->launch());
    } else {
      const Stopwatch stopwatch;
      auto* convolution = std::get_if<stepping::FloatStep>(&action);
      convolution != nullptr ? convolution->run(values)
                             : std::get<stepping::HostStep>(action).run(graph_, values);
      total.run_seconds += stopwatch.seconds();
    }
    for (const ValueId dead : last_reads) values.forget(dead);
  }
  statistics_ = std::move(total);

  std::vector<AnyTensor> outputs;
  outputs.reserve(graph_.outputs().size());
  for (const ValueId output : graph_.outputs()) outputs.push_back(values[output]);
  return outputs;
}

void CompiledNetwork::run(Backend& backend, const std::vector<AnyConstView>& inputs,
                          const std::vector<AnyView>& outputs) {
  check_match(graph_, graph_.inputs(), inputs, "input", check_view);
  check_match(graph_, graph_.outputs(), outputs, "output", check_view);
  for (const AnyView& output : outputs) {
    std::visit([](const auto& view) { view.indexing.check_distinct(); }, output);
  }
  std::vector<AnyTensor> tensors;
  tensors.reserve(inputs.size());
  for (const AnyConstView& input : inputs) {
    tensors.push_back(
        std::visit([](const auto& view) -> AnyTensor { return view.to_tensor(); }, input));
  }
  tensors = run(backend, std::move(tensors));
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::visit(
        [&]<class T>(const View<T>& view) {
          copy_elements(storage_of(tensors[i]).data(), Indexing::dense(view.shape()), view.data,
                        view.indexing, sizeof(T));
        },
        outputs[i]);
  }
}

std::vector<const Program*> CompiledNetwork::programs() const {
  std::vector<const Program*> launches;
  for (const NetworkStep& step : steps_) {
    if (const auto* launch = std::get_if<stepping::LaunchStep>(&step.action)) {
      launches.push_back(&launch->launch().program);
    }
  }
  return launches;
}

}  // namespace vtakit
